#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>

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

// False after a failure, which has been reported.
bool hand_over_sockets(const Sandbox& sandbox, int channel, SandboxNetwork& network) {
  const auto sockets = network.open(sandbox.plan.network);
  if (sockets && sandbox.debug && !network.obstacle().empty()) {
    report_debug("the network is not transparent: " + network.obstacle());
  }
  const Result<> sent = send_sockets(channel, sockets);
  if (!sent) report(fmt::format("cannot hand over the sandbox's ports: {}", sent.error().message));
  return sent && sockets;
}

Result<> set_up_files(const Sandbox& sandbox, int channel, Scaffold& scaffold, Streams& streams) {
  if (auto done = streams.protect(); !done) return done;
  std::vector<Fd> trust_files;
  if (char message = 0; receive_with_fds(channel, {&message, 1}, trust_files) != 1 || message != message_proceed) {
    _exit(launch_failed);
  }
  if (auto done = enter_new_root(sandbox.plan, scaffold, trust_files); !done) return done;
  return streams.exchange_devices();
}

Result<> set_up(const Sandbox& sandbox, int channel, SandboxNetwork& network, Scaffold& scaffold, Streams& streams) {
  // Were the supervisor dead already, the exchange below would fail.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return fail_errno("cannot tie the sandbox to the launcher");
  if (!sandbox.shares_process_group && setsid() < 0) return fail_errno("cannot start a session");
  if (auto done = keep_identity(sandbox.user, sandbox.group); !done) return done;
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot make init untraceable");

  // The kernel takes almost as long over the network as over the mounts, so it gets a thread if there is one to be had.
  const auto open_network = [&] { return hand_over_sockets(sandbox, channel, network); };
  const std::shared_future<bool> opened = std::async(std::launch::async | std::launch::deferred, open_network);
  // The mounts wait for a proxy that starts at once, and that waits for its sockets.
  if (sandbox.plan.proxy.starts_at_once && !opened.get()) _exit(launch_failed);
  if (auto done = set_up_files(sandbox, channel, scaffold, streams); !done) return done;
  if (!opened.get()) _exit(launch_failed);
  return network.enter();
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
  const pid_t group = getpgid(command);
  if (came_from_outside && group == getpgid(0)) return;
  // A stop may have hit the command's whole group. If that is ours too, it has members outside and no name here.
  const pid_t all_stopped = group > 1 ? -group : -1;
  kill(signal == SIGCONT ? all_stopped : command, signal);
}

void report_if_stopped(pid_t command, int channel) {
  siginfo_t child{};
  if (waitid(P_PID, command, &child, WSTOPPED | WNOHANG | WNOWAIT) == 0 && child.si_pid == command) {
    send(channel, &message_stopped, 1, MSG_DONTWAIT);
  }
}

// Returns the command's wait status, if it is among the children that have ended.
std::optional<int> reap(pid_t command, int child_signals) {
  if (signalfd_siginfo ignored; read(child_signals, &ignored, sizeof ignored) < 0) return std::nullopt;
  int status = 0;
  for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
    if (ended == command && !WIFSTOPPED(status)) return status;
  }
  return std::nullopt;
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

// Copying our memory would take a twentieth of a launch. The child may use the heap, since we have no other thread by
// now and are suspended until it executes the command.
pid_t start_command(const Sandbox& sandbox, const rlimit& descriptors) {
  const pid_t command = vfork();  // NOLINT(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork)
  if (command == 0) _exit(become_command(sandbox, descriptors));  // NOLINT(clang-analyzer-unix.Vfork)
  return command;
}

// Returns the command's wait status.
Result<int> reap_until_exit(const Sandbox& sandbox, pid_t command, int channel, int child_signals, Guards& guards,
                            SandboxNetwork& network, Streams& streams) {
  enum Source : std::uint8_t { signalled, child_changed, host_changed, asked_for_sockets, of_streams };
  for (std::vector<pollfd> ready;;) {
    ready = {{channel, POLLIN}, {child_signals, POLLIN}, {guards.changes(), POLLIN}, network.interest()};
    streams.add_interests(ready);
    if (poll(ready.data(), ready.size(), guards.timeout_ms()) < 0 && errno != EINTR) return fail_errno("cannot wait");
    if (ready[host_changed].revents != 0 || guards.timeout_ms() == 0) {
      if (auto restored = guards.restore(); !restored) return failure_of(restored);
    }
    if (ready[asked_for_sockets].revents != 0) network.supply_sockets();
    streams.attend(std::span(ready).subspan(of_streams));
    char signal = 0;
    if (ready[signalled].revents != 0) {
      if (read(channel, &signal, 1) != 1) return SIGKILL;
      pass_on(signal, command);
      if (signal == SIGCONT) send(channel, &message_continued, 1, MSG_DONTWAIT);
    }
    const bool has_changed = ready[child_changed].revents != 0;
    if (const auto status = has_changed ? reap(command, child_signals) : std::nullopt) return *status;
    if (sandbox.has_terminal && (has_changed || signal == SIGCONT)) report_if_stopped(command, channel);
  }
}

}  // namespace

int run_init(const Sandbox& sandbox, int channel) {
  close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, channel, sandbox.write_watch, sandbox.janitor});
  const rlimit descriptors = allow_more_descriptors();
  Scaffold scaffold(sandbox.plan.files);
  SandboxNetwork network;
  Streams streams;
  if (auto done = set_up(sandbox, channel, network, scaffold, streams); !done) return give_up(done.error());
  Guards guards(sandbox.plan, scaffold, sandbox.janitor);
  if (network.is_transparent()) guards.show(sandbox.plan.network.resolver_files);
  if (auto started = guards.start(); !started) return give_up(started.error());

  const sigset_t child_signal = signal_set({SIGCHLD});
  const Fd child_signals(signalfd(-1, &child_signal, SFD_CLOEXEC));
  forget_pending_signals();
  const pid_t command = child_signals ? start_command(sandbox, descriptors) : -1;
  if (command < 0) return give_up(fail_errno("cannot start the command").error());

  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, sandbox.write_watch}) close(fd);  // They end with the command's.
  const auto status = reap_until_exit(sandbox, command, channel, child_signals.get(), guards, network, streams);
  kill(-1, SIGKILL);  // Before the watch ends, and before a message that may have to wait.
  if (!status)
    return give_up({fmt::format("the sandbox was ended, since its rules no longer hold: {}", status.error().message)});
  if (WIFSIGNALED(*status)) std::ignore = write_all(channel, std::string(1, static_cast<char>(WTERMSIG(*status))));
  while (waitpid(-1, nullptr, __WALL) > 0) continue;
  if (errno == ECHILD) send(channel, &message_alone, 1, MSG_DONTWAIT);
  return exit_status(*status);
}

}  // namespace srt::launcher
