#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "launcher/linux/network.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/root.hpp"
#include "launcher/linux/sandbox.hpp"
#include "launcher/report.hpp"

namespace srt::launcher {
namespace {

constexpr timespec no_wait{};

Result<> hand_over_listeners(int channel) {
  auto listeners = open_proxy_ports();
  if (!listeners) return failure_of(listeners);
  return send_with_fds(channel, {&message_listeners, 1}, std::array{(*listeners)[0].get(), (*listeners)[1].get()});
}

Result<> set_up(const Sandbox& sandbox, int channel) {
  // Were the supervisor dead already, the exchange below would fail.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return fail_errno("cannot tie the sandbox to the launcher");
  if (!sandbox.shares_process_group && setsid() < 0) return fail_errno("cannot start a session");
  if (auto done = keep_identity(sandbox.user, sandbox.group); !done) return done;
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot make init untraceable");
  if (auto done = hand_over_listeners(channel); !done) return done;
  std::vector<Fd> trust_files;
  if (char message = 0; receive_with_fds(channel, {&message, 1}, trust_files) != 1 || message != message_proceed) {
    _exit(launch_failed);
  }
  if (auto done = enter_new_root(sandbox.plan, trust_files); !done) return done;
  return drop_privileges();
}

// A signal to the whole process group, as from the terminal, has reached the command already. It has then reached us
// too, where it stays pending, and that tells it from one sent to the launcher alone.
void pass_on(int signal, pid_t command) {
  const sigset_t just_that = signal_set({signal});
  siginfo_t ours{};
  const bool came_from_outside = sigtimedwait(&just_that, &ours, &no_wait) == signal && ours.si_pid == 0;
  if (!came_from_outside || getpgid(command) != getpgid(0)) kill(command, signal);
}

// Those that came before the command did have not reached it.
void forget_pending_signals() {
  sigset_t all;
  sigfillset(&all);
  while (sigtimedwait(&all, nullptr, &no_wait) > 0) continue;
}

// Returns the command's wait status.
int reap_until_exit(pid_t command, int channel, int child_signals) {
  for (;;) {
    std::array<pollfd, 2> ready{{{channel, POLLIN}, {child_signals, POLLIN}}};
    poll(ready.data(), ready.size(), -1);
    if (ready[0].revents != 0) {
      char signal = 0;
      if (read(channel, &signal, 1) != 1) return SIGKILL;
      pass_on(signal, command);
    }
    if (signalfd_siginfo ignored; ready[1].revents == 0 || read(child_signals, &ignored, sizeof ignored) < 0) continue;
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (ended == command && !WIFSTOPPED(status)) return status;
    }
  }
}

}  // namespace

int run_init(const Sandbox& sandbox, int channel) {
  close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, channel, sandbox.write_watch});
  if (auto done = set_up(sandbox, channel); !done) return give_up(done.error());

  const sigset_t child_signal = signal_set({SIGCHLD});
  const Fd child_signals(signalfd(-1, &child_signal, SFD_CLOEXEC));
  forget_pending_signals();
  const pid_t command = child_signals ? fork() : -1;
  if (command < 0) return give_up(fail_errno("cannot start the command").error());
  if (command == 0) _exit(run_command(sandbox));

  close_all_except({channel, child_signals.get()});  // A stream ends when the command closes it.
  const int status = reap_until_exit(command, channel, child_signals.get());
  if (WIFSIGNALED(status)) std::ignore = write_all(channel, std::string(1, static_cast<char>(WTERMSIG(status))));
  return exit_status(status);  // The kernel kills all that is left.
}

}  // namespace srt::launcher
