#include "proxy/os/process_one.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <tuple>

#include "proxy/os/process.hpp"

namespace srt {
namespace {

bool has_left_process_one = false;

[[noreturn]] void serve_as_process_one(pid_t child, const sigset_t& signals) {
  close_all_above(STDERR_FILENO);
  std::ignore = confine_this_process();
  while (true) {
    siginfo_t info{};
    const int number = ::sigwaitinfo(&signals, &info);
    // What the terminal sends has reached the child too.
    if (number > 0 && number != SIGCHLD && info.si_code != SI_KERNEL) ::kill(child, number);
    int status = 0;
    for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == child) ::_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
    }
  }
}

}  // namespace

Result<> leave_process_one() {
  if (::getpid() != 1) return {};
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &before);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot leave process 1");
  if (child > 0) serve_as_process_one(child, all);
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
  has_left_process_one = true;
  if (const char* owner = std::getenv("LISTEN_PID"); owner != nullptr && std::string_view(owner) == "1")
    ::setenv("LISTEN_PID", std::to_string(::getpid()).c_str(), /*replace=*/1);
  return {};
}

bool is_under_process_one() { return has_left_process_one; }

}  // namespace srt
