#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "launcher/linux/guards.hpp"
#include "launcher/linux/network.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/root.hpp"
#include "launcher/linux/sandbox.hpp"
#include "launcher/linux/streams.hpp"
#include "launcher/report.hpp"

namespace srt::launcher {
namespace {

constexpr timespec no_wait{};

Result<> hand_over_listeners(int channel) {
  auto listeners = open_proxy_ports();
  if (!listeners) return failure_of(listeners);
  return send_with_fds(channel, {&message_listeners, 1}, std::array{(*listeners)[0].get(), (*listeners)[1].get()});
}

Result<> set_up(const Sandbox& sandbox, int channel, Scaffold& scaffold, Streams& streams) {
  // Were the supervisor dead already, the exchange below would fail.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return fail_errno("cannot tie the sandbox to the launcher");
  if (!sandbox.shares_process_group && setsid() < 0) return fail_errno("cannot start a session");
  if (auto done = keep_identity(sandbox.user, sandbox.group); !done) return done;
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot make init untraceable");
  if (auto done = hand_over_listeners(channel); !done) return done;
  if (auto done = streams.protect(); !done) return done;
  std::vector<Fd> trust_files;
  if (char message = 0; receive_with_fds(channel, {&message, 1}, trust_files) != 1 || message != message_proceed) {
    _exit(launch_failed);
  }
  if (auto done = enter_new_root(sandbox.plan, scaffold, trust_files); !done) return done;
  return protect_null_streams();
}

// Each watched directory takes a descriptor. Returns the limit as it was.
rlimit allow_more_descriptors() {
  rlimit callers{};
  getrlimit(RLIMIT_NOFILE, &callers);
  const rlimit raised{callers.rlim_max, callers.rlim_max};
  setrlimit(RLIMIT_NOFILE, &raised);
  return callers;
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
  for (const int signal : DirectoryWatch::signals()) sigdelset(&all, signal);
  while (sigtimedwait(&all, nullptr, &no_wait) > 0) continue;
}

// Init keeps its capabilities, to guard again what the host replaces. They are out of the command's reach: nobody
// inside can stop or kill PID 1, or trace a process that is not dumpable and holds more than they do.
int become_command(const Sandbox& sandbox, const rlimit& descriptors) {
  close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, sandbox.write_watch});
  setrlimit(RLIMIT_NOFILE, &descriptors);
  if (auto dropped = drop_privileges(); !dropped) return give_up(dropped.error());
  return run_command(sandbox);
}

// Returns the command's wait status.
Result<int> reap_until_exit(pid_t command, int channel, int child_signals, Guards& guards) {
  for (;;) {
    std::array<pollfd, 3> ready{{{channel, POLLIN}, {child_signals, POLLIN}, {guards.changes(), POLLIN}}};
    if (poll(ready.data(), ready.size(), guards.timeout_ms()) < 0 && errno != EINTR) return fail_errno("cannot wait");
    if (ready[2].revents != 0 || guards.timeout_ms() == 0) {
      if (auto restored = guards.restore(); !restored) return failure_of(restored);
    }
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
  close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, channel, sandbox.write_watch, sandbox.janitor});
  const rlimit descriptors = allow_more_descriptors();
  Scaffold scaffold(sandbox.plan.files);
  Streams streams;
  if (auto done = set_up(sandbox, channel, scaffold, streams); !done) return give_up(done.error());
  Guards guards(sandbox.plan.files, scaffold, sandbox.janitor);
  if (auto started = guards.start(); !started) return give_up(started.error());

  const sigset_t child_signal = signal_set({SIGCHLD});
  const Fd child_signals(signalfd(-1, &child_signal, SFD_CLOEXEC));
  forget_pending_signals();
  const pid_t command = child_signals ? fork() : -1;
  if (command < 0) return give_up(fail_errno("cannot start the command").error());
  if (command == 0) _exit(become_command(sandbox, descriptors));

  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, sandbox.write_watch}) close(fd);  // They end with the command's.
  const auto status = reap_until_exit(command, channel, child_signals.get(), guards);
  kill(-1, SIGKILL);  // Before the watch ends, and before a message that may have to wait.
  if (!status)
    return give_up({fmt::format("the sandbox was ended, since its rules no longer hold: {}", status.error().message)});
  if (WIFSIGNALED(*status)) std::ignore = write_all(channel, std::string(1, static_cast<char>(WTERMSIG(*status))));
  return exit_status(*status);
}

}  // namespace srt::launcher
