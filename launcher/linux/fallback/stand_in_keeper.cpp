#include "launcher/linux/fallback/stand_in_keeper.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/stand_ins.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

using namespace std::chrono_literals;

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

Result<Fd> enter_directory(const std::string& path) {
  Fd directory = open_without_links(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  if (!directory || !set_lock(directory.get(), Lock::in_use, F_RDLCK)) return fail_errno("cannot lock {}", path);
  return directory;
}

// Any process can hold the lock, so this gives up in the end. Should a stand-in then be cleared, init puts it back.
void await_clearing(int directory, std::chrono::steady_clock::time_point deadline) {
  while (is_being_cleared(directory) && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(200us);
}

void leave_directory(int directory, std::string_view path = {}, std::span<const StandIn> planned = {}) {
  set_lock(directory, Lock::in_use, F_UNLCK);
  if (set_lock(directory, Lock::being_cleared, F_RDLCK) && !is_in_use(directory)) {
    clear_stand_ins(directory, path, planned);
  }
  set_lock(directory, Lock::being_cleared, F_UNLCK);
}

}  // namespace

Result<> tell_janitor(int janitor, const std::string& directory) {
  auto locked = enter_directory(directory);
  if (!locked) return failure_of(locked);
  if (!send_with_fds(janitor, "D", std::array{locked->get()})) return fail("cannot add a stand-in to {}", directory);
  return {};
}

int StandInKeeper::open_mailbox(const FilePlan& files) {
  if (!files.needs_guards()) return -1;
  if (auto ends = make_channel(SOCK_STREAM | SOCK_NONBLOCK)) mailbox_ = std::move(*ends);
  return mailbox_.second.get();
}

Result<> StandInKeeper::place(std::span<const StandIn> stand_ins, int sandbox_exit) {
  if (stand_ins.empty() && !mailbox_.first) return {};
  planned_ = stand_ins;
  const auto deadline = std::chrono::steady_clock::now() + max_wait_for_clearing;
  for (const StandIn& stand_in : stand_ins) {
    const std::string path(parent_of(stand_in.path));
    if (directories_.contains(path)) continue;
    auto directory = enter_directory(path);
    if (!directory && is_gone(directory.error().code)) continue;  // Init sees to what the host has removed.
    if (!directory) return failure_of(directory);
    await_clearing(directory->get(), deadline);
    directories_.emplace(path, std::move(*directory));
  }
  if (auto started = start_janitor(sandbox_exit); !started) return started;
  for (const auto& [path, shape] : stand_ins) {
    const auto directory = directories_.find(parent_of(path));
    if (directory == directories_.end()) continue;
    if (!create_stand_in(directory->second.get(), std::string(name_of(path)), shape) && !is_gone(errno)) {
      return fail_errno("cannot keep {} from being created", path);
    }
  }
  return {};
}

Result<> StandInKeeper::start_janitor(int sandbox_exit) {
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

void StandInKeeper::leave_early() {
  pollfd mail{mailbox_.first.get(), POLLIN};
  if (poll(&mail, 1, 0) != 0) return;  // A directory that init opened shows the sandbox's mounts until it has gone.
  leave();
  directories_.clear();
  janitor_.reset();
}

void StandInKeeper::leave() {
  std::vector<Fd> late;
  for (char message = 0; mailbox_.first && receive_with_fds(mailbox_.first.get(), {&message, 1}, late) == 1;) continue;
  for (const Fd& directory : late) leave_directory(directory.get());
  for (const auto& [path, directory] : directories_) leave_directory(directory.get(), path, planned_);
}

}  // namespace srt::launcher
