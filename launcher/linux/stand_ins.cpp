#include "launcher/linux/stand_ins.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "launcher/linux/host_files.hpp"
#include "launcher/linux/mount.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

using namespace std::chrono_literals;

constexpr mode_t file_mode = S_IFREG | S_ISVTX | 0600;
constexpr mode_t directory_mode = S_IFDIR | S_ISVTX | 0700;

// In February 1993, and even, so that every file system can store it.
constexpr timespec mark{.tv_sec = 728'986'228};

constexpr auto max_wait_for_clearing = 1s;

// A directory takes only shared record locks, which nobody can block, and they leave flock() to the user. Two of
// them make a mutual exclusion: each side takes its own and then looks for the other's.
enum class Lock : off_t { in_use = 0x73727400, being_cleared = 0x73727402 };

bool set_lock(int directory, Lock lock, short type) {
  struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = std::to_underlying(lock), .l_len = 1};
  return fcntl(directory, F_OFD_SETLK, &range) == 0;
}

struct flock holder_of(int directory, Lock lock) {
  struct flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = std::to_underlying(lock), .l_len = 1};
  fcntl(directory, F_OFD_GETLK, &range);
  return range;
}

bool is_in_use(int directory) { return holder_of(directory, Lock::in_use).l_type != F_UNLCK; }

// A wider lock is some other program's.
bool is_being_cleared(int directory) {
  const struct flock holder = holder_of(directory, Lock::being_cleared);
  return holder.l_type != F_UNLCK && holder.l_len == 1;
}

// Bash reads only the first of its profiles that exists, so an empty one would hide the real one.
std::string_view content_for(std::string_view name) {
  if (name == "commondir") return "./\n";  // Git dies of an empty one.
  if (name != ".bash_profile") return "";
  return "if [ -r ~/.bash_login ]; then . ~/.bash_login; elif [ -r ~/.profile ]; then . ~/.profile; fi\n";
}

Result<Fd> enter(const std::string& path) {
  Fd directory = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  if (!directory || !set_lock(directory.get(), Lock::in_use, F_RDLCK)) return fail_errno("cannot lock {}", path);
  return directory;
}

// Any process can hold the lock, so this gives up in the end. Should a stand-in then be cleared, init puts it back.
void await_clearing(int directory, std::chrono::steady_clock::time_point deadline) {
  while (is_being_cleared(directory) && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(200us);
}

bool create_file(int directory, const std::string& name) {
  const Fd file(openat(directory, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file_mode & ALLPERMS));
  return file && write_all(file.get(), content_for(name));
}

bool make_stand_in(int directory, const std::string& name, StandIn::Shape shape) {
  if (shape == StandIn::Shape::socket) {
    if (mknodat(directory, name.c_str(), socket_stand_in_mode, 0) == 0) return true;
    if (errno == EEXIST) return false;
    // Some file systems have no sockets. Git overlooks an empty directory too.
  }
  const bool is_made = shape == StandIn::Shape::file ? create_file(directory, name)
                                                     : mkdirat(directory, name.c_str(), directory_mode & ALLPERMS) == 0;
  if (is_made) utimensat(directory, name.c_str(), std::array{mark, mark}.data(), AT_SYMLINK_NOFOLLOW);
  return is_made;
}

bool has_our_mode(const struct stat& status) {
  return status.st_mode == file_mode || (status.st_mode & ~S_ISGID) == directory_mode;
}

bool is_unused(int directory, const std::string& path, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return std::cmp_equal(status.st_size, content_for(name_of(path)).size());
  const Fd inside(openat(directory, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const auto entries = inside ? read_directory(inside.get()) : std::nullopt;
  return entries && entries->empty();
}

// Takes those of other sandboxes too, and any that a power cut left. Under a name that we planned the mode is proof
// enough, since a touch takes the mark away.
void clear(int directory, std::string_view path, std::span<const StandIn> planned) {
  lseek(directory, 0, SEEK_SET);
  for (const auto& [name, type] : read_directory(directory).value_or(std::vector<RawEntry>())) {
    const bool may_be_our_file = name.starts_with('.') || name.starts_with("config") || name == "commondir";
    if (type == DT_REG && !may_be_our_file) continue;
    struct stat status{};
    if (fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    const bool is_planned = has_our_mode(status) && std::ranges::count(planned, join(path, name), &StandIn::path) > 0;
    if (is_planned ? is_unused(directory, name, status) : is_stand_in(directory, name, status)) {
      unlinkat(directory, name.c_str(), S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0);
    }
  }
}

void leave_directory(int directory, std::string_view path = {}, std::span<const StandIn> planned = {}) {
  set_lock(directory, Lock::in_use, F_UNLCK);
  if (set_lock(directory, Lock::being_cleared, F_RDLCK) && !is_in_use(directory)) clear(directory, path, planned);
  set_lock(directory, Lock::being_cleared, F_UNLCK);
}

}  // namespace

bool create_stand_in(int directory, const std::string& name, StandIn::Shape shape) {
  const mode_t callers_mask = umask(0);
  const bool exists = make_stand_in(directory, name, shape) || errno == EEXIST;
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
  if ((!files.pins.empty() || std::ranges::any_of(files.regions, is_write_denied)) &&
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) == 0) {
    mailbox_ = {Fd(ends[0]), Fd(ends[1])};
  }
  return mailbox_.second.get();
}

bool is_stand_in(int directory, const std::string& path, const struct stat& status) {
  if (status.st_mode == socket_stand_in_mode) return true;
  // Launches race to make the temporary directory, and may see it before it has its mark.
  const bool is_marked =
      status.st_mtim.tv_sec == mark.tv_sec || (path == default_temporary_directory && has_our_mode(status));
  return is_marked && is_unused(directory, path, status);
}

Result<> StandIns::place(std::span<const StandIn> stand_ins, int sandbox_exit) {
  if (stand_ins.empty() && !mailbox_.first) return {};
  planned_ = stand_ins;
  const auto deadline = std::chrono::steady_clock::now() + max_wait_for_clearing;
  for (const StandIn& stand_in : stand_ins) {
    const std::string path(parent_of(stand_in.path));
    if (directories_.contains(path)) continue;
    auto directory = enter(path);
    if (!directory) return failure_of(directory);
    await_clearing(directory->get(), deadline);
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

void StandIns::leave_early() {
  pollfd mail{mailbox_.first.get(), POLLIN};
  if (poll(&mail, 1, 0) != 0) return;  // A directory that init opened shows the sandbox's mounts until it has gone.
  leave();
  directories_.clear();
  janitor_.reset();
}

void StandIns::leave() {
  std::vector<Fd> late;
  for (char message = 0; mailbox_.first && receive_with_fds(mailbox_.first.get(), {&message, 1}, late) == 1;) continue;
  for (const Fd& directory : late) leave_directory(directory.get());
  for (const auto& [path, directory] : directories_) leave_directory(directory.get(), path, planned_);
}

}  // namespace srt::launcher
