#include "launcher/linux/stand_ins.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <ranges>
#include <thread>

#include "launcher/linux/host_files.hpp"
#include "launcher/linux/mount.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

using namespace std::chrono_literals;

constexpr mode_t file_mode = S_IFREG | S_ISVTX | 0600;
constexpr mode_t directory_mode = S_IFDIR | S_ISVTX | 0700;

constexpr auto max_wait_for_clearing = 5s;

// A directory takes only shared record locks, which nobody can block, and they leave flock() to the user. Two of
// them make a mutual exclusion: each side takes its own and then looks for the other's.
enum class Lock : off_t { in_use = 0x73727400, being_cleared = 0x73727402 };

bool set_lock(int directory, Lock lock, short type) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = std::to_underlying(lock), .l_len = 1};
  return fcntl(directory, F_OFD_SETLK, &range) == 0;
}

bool is_held_by_another(int directory, Lock lock) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = std::to_underlying(lock), .l_len = 1};
  return fcntl(directory, F_OFD_GETLK, &range) != 0 || range.l_type != F_UNLCK;
}

// Bash reads only the first of its profiles that exists, so an empty one would hide the real one.
std::string_view content_for(std::string_view name) {
  if (name != ".bash_profile") return "";
  return "if [ -r ~/.bash_login ]; then . ~/.bash_login; elif [ -r ~/.profile ]; then . ~/.profile; fi\n";
}

Result<Fd> enter(const std::string& path) {
  Fd directory = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  if (!directory || !set_lock(directory.get(), Lock::in_use, F_RDLCK)) return fail_errno("cannot lock {}", path);
  const auto deadline = std::chrono::steady_clock::now() + max_wait_for_clearing;
  while (is_held_by_another(directory.get(), Lock::being_cleared)) {
    if (std::chrono::steady_clock::now() > deadline) return fail("another process keeps {} locked", path);
    std::this_thread::sleep_for(200us);
  }
  return directory;
}

bool create(int directory, const std::string& name, StandIn::Shape shape) {
  if (shape == StandIn::Shape::directory) return mkdirat(directory, name.c_str(), directory_mode & ALLPERMS) == 0;
  if (shape == StandIn::Shape::socket) return mknodat(directory, name.c_str(), socket_stand_in_mode, 0) == 0;
  const Fd file(openat(directory, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file_mode & ALLPERMS));
  return file && write_all(file.get(), content_for(name));
}

// Takes those of other sandboxes too, and any that a power cut left.
void clear(int directory) {
  lseek(directory, 0, SEEK_SET);
  for (const auto& [name, type] : read_directory(directory).value_or(std::vector<RawEntry>())) {
    struct stat status{};
    if (fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && is_stand_in(directory, name, status)) {
      unlinkat(directory, name.c_str(), S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
    }
  }
}

void leave_directory(int directory) {
  set_lock(directory, Lock::in_use, F_UNLCK);
  if (set_lock(directory, Lock::being_cleared, F_RDLCK) && !is_held_by_another(directory, Lock::in_use))
    clear(directory);
  set_lock(directory, Lock::being_cleared, F_UNLCK);
}

}  // namespace

bool denies_writes_in_writable_tree(const FilePlan& files, const Region& region) {
  return (region.access == Access::read_only || region.access == Access::hidden) &&
         files.region_of(parent_of(region.path)).access == Access::writable;
}

bool create_stand_in(int directory, const std::string& name, StandIn::Shape shape) {
  const mode_t callers_mask = umask(0);
  const bool exists = create(directory, name, shape) || errno == EEXIST;
  umask(callers_mask);
  return exists;
}

Result<> tell_janitor(int janitor, const std::string& directory) {
  auto locked = enter(directory);
  if (!locked) return failure_of(locked);
  if (!send_with_fds(janitor, "D", std::array{locked->get()})) return fail("cannot add a stand-in to {}", directory);
  return {};
}

int StandIns::open_mailbox(const FilePlan& files) {
  const auto is_write_denied = [&](const Region& region) { return denies_writes_in_writable_tree(files, region); };
  std::array<int, 2> ends{};
  if (std::ranges::any_of(files.regions, is_write_denied) &&
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) == 0) {
    mailbox_ = {Fd(ends[0]), Fd(ends[1])};
  }
  return mailbox_.second.get();
}

bool is_stand_in(int directory, const std::string& path, const struct stat& status) {
  if (status.st_mode == socket_stand_in_mode) return true;
  if (status.st_mode == file_mode) return std::cmp_equal(status.st_size, content_for(name_of(path)).size());
  if ((status.st_mode & ~S_ISGID) != directory_mode) return false;
  const Fd inside(openat(directory, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const auto entries = inside ? read_directory(inside.get()) : std::nullopt;
  return entries && entries->empty();
}

Result<> StandIns::place(std::span<const StandIn> stand_ins, int sandbox_exit) {
  if (stand_ins.empty() && !mailbox_.first) return {};
  for (const StandIn& stand_in : stand_ins) {
    const std::string path(parent_of(stand_in.path));
    if (directories_.contains(path)) continue;
    auto directory = enter(path);
    if (!directory) return failure_of(directory);
    directories_.emplace(path, std::move(*directory));
  }
  if (auto started = start_janitor(sandbox_exit); !started) return started;
  for (const auto& [path, shape] : stand_ins) {
    const int directory = directories_.find(parent_of(path))->second.get();
    if (!create_stand_in(directory, std::string(name_of(path)), shape)) {
      return fail_errno("cannot keep {} from being created", path);
    }
  }
  return {};
}

Result<> StandIns::start_janitor(int sandbox_exit) {
  auto lifeline = make_channel();
  if (!lifeline) return failure_of(lifeline);
  auto child = Child::fork();
  if (!child) return fail("cannot start a process: {}", child.error().message);
  if (*child) {
    janitor_.emplace(std::move(**child));
    lifeline_ = std::move(lifeline->first);
    return {};
  }
  setsid();  // Out of reach of a signal to the launcher's group.
  std::vector<int> kept{lifeline->second.get(), sandbox_exit, mailbox_.first.get()};
  for (const auto& [path, directory] : directories_) kept.push_back(directory.get());
  close_all_except(kept);
  for (const int fd : {lifeline->second.get(), sandbox_exit}) {
    pollfd ended{fd, POLLIN};
    while (poll(&ended, 1, -1) != 1) continue;
  }
  leave();
  _exit(0);
}

void StandIns::leave() {
  std::vector<Fd> late;
  for (char message = 0; mailbox_.first && receive_with_fds(mailbox_.first.get(), {&message, 1}, late) == 1;) continue;
  // One of these may itself be a stand-in in an earlier one, and must be empty by then.
  for (const Fd& directory : std::views::reverse(late)) leave_directory(directory.get());
  for (const auto& [path, directory] : directories_) leave_directory(directory.get());
}

}  // namespace srt::launcher
