#include "launcher/linux/supervisor/write_watch.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <climits>
#include <cstdio>

#include "base/text.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/sandbox/write_calls.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

using Flags = WriteCall::Flags;

// From Linux 6.6, the command and the supervisor can hand a processor straight to each other.
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, __u64);
constexpr unsigned long wake_synchronously = 1;

// A thread of the sandbox that waits in a system call, and the files as it sees them.
class Thread final : public Files {
 public:
  explicit Thread(pid_t id) : id_(id), proc_(fmt::format("/proc/{}", id)) {}

  [[nodiscard]] Kind kind(const std::string& path) const override {
    if (is_within(path, "/proc")) return Kind::unknown;  // Its links would lead us elsewhere than the thread.
    struct stat status{};
    if (lstat(seen_from_outside(path).c_str(), &status) != 0) return errno == ENOENT ? Kind::absent : Kind::unknown;
    if (S_ISLNK(status.st_mode)) return Kind::link;
    return S_ISDIR(status.st_mode) ? Kind::directory : Kind::file;
  }
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    return read_link(seen_from_outside(path));
  }
  [[nodiscard]] std::optional<std::vector<DirectoryEntry>> list(const std::string& /*directory*/) const override {
    return std::nullopt;
  }
  [[nodiscard]] Permission may_write(const std::string& /*path*/) const override { return Permission::refused; }
  [[nodiscard]] bool is_callers(const std::string& /*path*/) const override { return false; }

  // As much as is mapped.
  [[nodiscard]] std::string_view read_memory(std::uint64_t address, std::span<char> buffer) const {
    const iovec here{buffer.data(), buffer.size()};
    const iovec there{std::bit_cast<void*>(static_cast<std::uintptr_t>(address)), buffer.size()};
    return {buffer.data(),
            static_cast<std::size_t>(std::max<ssize_t>(process_vm_readv(id_, &here, 1, &there, 1, 0), 0))};
  }

  [[nodiscard]] std::optional<std::string> read_path(std::uint64_t address) const {
    if (address == 0) return "";
    std::array<char, PATH_MAX> buffer;
    const std::string_view bytes = read_memory(address, buffer);
    if (!bytes.contains('\0')) return std::nullopt;
    return std::string(bytes.substr(0, bytes.find('\0')));
  }

  [[nodiscard]] std::optional<std::string> path_of(int fd) const {
    auto path = read_link(link_of(fd));
    return path && path->starts_with('/') ? path : std::nullopt;
  }

  [[nodiscard]] bool is_on_read_only_mount(int fd) const {
    struct statvfs mount{};
    return statvfs(link_of(fd).c_str(), &mount) == 0 && (mount.f_flag & ST_RDONLY) != 0;
  }

 private:
  [[nodiscard]] std::string seen_from_outside(std::string_view path) const {
    return fmt::format("{}/root{}", proc_, path);
  }
  [[nodiscard]] std::string link_of(int fd) const {
    return fd == AT_FDCWD ? proc_ + "/cwd" : fmt::format("{}/fd/{}", proc_, fd);
  }

  pid_t id_;
  std::string proc_;
};

std::optional<Operand> opened_with(Operand file, std::uint64_t flags) {
  const bool writes = (flags & (O_ACCMODE | O_TRUNC)) != 0;
  const bool creates = (flags & O_CREAT) != 0;
  const bool only_creates = creates && (flags & O_EXCL) != 0;
  if ((flags & O_PATH) != 0 || (!writes && !creates)) return std::nullopt;
  if (creates) file.change = writes && !only_creates ? Change::write_or_create : Change::create;
  file.follows_link = (flags & O_NOFOLLOW) == 0 && !only_creates;
  return file;
}

// What the call would change, given its flags.
std::array<std::optional<Operand>, 2> operands_of(const WriteCall& call, const seccomp_data& data,
                                                  const Thread& thread) {
  Operand first = call.first;
  std::optional<Operand> second = call.second;
  const std::uint64_t flags = call.flags == Flags::none ? 0 : data.args[call.flags_argument];
  switch (call.flags) {
    case Flags::none: break;
    case Flags::open: return {opened_with(first, flags)};
    case Flags::open_how: {
      std::array<char, sizeof flags> first_field{};
      std::ignore = thread.read_memory(flags, first_field);
      return {opened_with(first, std::bit_cast<std::uint64_t>(first_field))};
    }
    case Flags::at: first.follows_link = (flags & AT_SYMLINK_NOFOLLOW) == 0; break;
    case Flags::link: first.follows_link = (flags & AT_SYMLINK_FOLLOW) != 0; break;
    case Flags::rename:
      if (second && (flags & RENAME_NOREPLACE) != 0) second->change = Change::create;
      break;
  }
  return {first, second};
}

// A path through /proc/self/fd is another way to start from a descriptor, and one that libc uses.
void start_from_named_descriptor(int& directory, std::string& path) {
  for (const std::string_view prefix : {"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"}) {
    if (!path.starts_with(prefix)) continue;
    std::string_view rest = std::string_view(path).substr(prefix.size());
    const auto number = parse_unsigned(take_until(rest, '/'));
    if (!number || *number > INT_MAX) return;
    directory = static_cast<int>(*number);
    path = rest.empty() ? "" : fmt::format("./{}", rest);
  }
}

std::optional<WriteAttempt> attempt_on(const Operand& file, const seccomp_data& data, const Thread& thread) {
  int directory = file.directory == no_argument ? AT_FDCWD : static_cast<int>(data.args[file.directory]);
  auto path = thread.read_path(file.path == no_argument ? 0 : data.args[file.path]);
  if (!path) return std::nullopt;
  start_from_named_descriptor(directory, *path);
  if (path->starts_with('/')) return WriteAttempt{file.change, std::move(*path), file.follows_link};
  auto start = thread.path_of(directory);
  if (!start) return std::nullopt;
  if (!path->empty()) return WriteAttempt{file.change, join(*start, *path), file.follows_link};
  // A standard stream comes from outside, and may be writable whatever its path.
  if (directory == AT_FDCWD || !thread.is_on_read_only_mount(directory)) return std::nullopt;
  return WriteAttempt{file.change, std::move(*start)};
}

std::vector<Violation> examine(const seccomp_notif& request, const FilePlan& plan) {
  std::vector<Violation> violations;
  const WriteCall* call = find_write_call(request.data.nr);
  if (call == nullptr) return violations;
  const Thread thread(static_cast<pid_t>(request.pid));
  for (const auto& operand : operands_of(*call, request.data, thread)) {
    const auto attempt = operand ? attempt_on(*operand, request.data, thread) : std::nullopt;
    if (auto refused = attempt ? judge_write(*attempt, plan, thread) : std::nullopt) {
      violations.push_back(Violation::of_write(call->name, std::move(refused->path), std::move(refused->rule)));
    }
  }
  return violations;
}

}  // namespace

void WriteWatch::take_listener() {
  std::vector<Fd> passed;
  char message = 0;
  std::ignore = receive_with_fds(handover_.get(), {&message, 1}, passed);
  handover_.reset();
  if (passed.empty()) return;
  listener_ = std::move(passed.front());
  ioctl(listener_.get(), set_listener_flags, wake_synchronously);
}

std::vector<Violation> WriteWatch::attend(short events) {
  if (handover_) {
    take_listener();
    return {};
  }
  if ((events & POLLIN) == 0) {
    if ((events & POLLHUP) != 0) listener_.reset();  // No process has the filter any more.
    return {};
  }
  seccomp_notif request{};
  if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &request) != 0) return {};
  std::vector<Violation> violations = examine(request, plan_);
  seccomp_notif_resp response{.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
  // This fails if the thread has gone, and then what we read may have been another's.
  if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response) != 0) return {};
  return violations;
}

}  // namespace srt::launcher
