#include "launcher/linux/process.hpp"

#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace srt::launcher {

Result<std::optional<Child>> Child::fork(int flags) {
  int pidfd = -1;
  const long pid = syscall(SYS_clone, flags | CLONE_PIDFD | SIGCHLD, nullptr, &pidfd, nullptr, nullptr);
  if (pid < 0) return std::unexpected(Error{errno_text(errno), errno});
  if (pid == 0) return std::nullopt;
  return Child(static_cast<pid_t>(pid), Fd(pidfd));
}

void Child::end() {
  if (!pidfd_) return;
  kill(pid_, SIGKILL);
  wait();
}

int Child::wait() {
  int status = SIGKILL;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pidfd_.reset();
  return status;
}

Result<Fd> watch_process(pid_t id) {
  Fd process(static_cast<int>(syscall(SYS_pidfd_open, id, 0)));
  if (!process) return fail_errno("cannot watch process {}", id);
  return process;
}

int exit_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

Result<std::pair<Fd, Fd>> make_channel(int type) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return fail_errno("cannot make a socket pair");
  }
  return std::pair(Fd(ends[0]), Fd(ends[1]));
}

void close_all_except(std::vector<int> kept) {
  const auto close_or_die = [](unsigned first, unsigned last) {
    if (close_range(first, last, 0) != 0) std::abort();  // Going on would hand out descriptors.
  };
  std::ranges::sort(kept);
  int next = 0;
  for (const int fd : kept) {
    if (fd > next) close_or_die(next, fd - 1);
    next = std::max(next, fd + 1);
  }
  close_or_die(next, ~0U);
}

rlimit allow_more_descriptors() {
  rlimit callers{};
  getrlimit(RLIMIT_NOFILE, &callers);
  const rlimit raised{callers.rlim_max, callers.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return callers;
}

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

std::vector<char*> c_strings(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace srt::launcher
