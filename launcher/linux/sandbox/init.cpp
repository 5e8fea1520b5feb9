#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>

#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/sandbox.hpp"
#include "launcher/linux/sandbox/guards.hpp"
#include "launcher/linux/sandbox/network.hpp"
#include "launcher/linux/sandbox/root.hpp"
#include "launcher/linux/sandbox/streams.hpp"
#include "launcher/report.hpp"

namespace srt::launcher {
namespace {

constexpr timespec no_wait{};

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

bool is_stopped(pid_t command) {
  siginfo_t child{};
  return waitid(P_PID, command, &child, WSTOPPED | WNOHANG | WNOWAIT) == 0 && child.si_pid == command;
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
int become_command(const Sandbox& sandbox, const rlimit& descriptors, bool is_transparent) {
  close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, sandbox.write_watch});
  setrlimit(RLIMIT_NOFILE, &descriptors);
  if (auto dropped = drop_privileges(); !dropped) return give_up(dropped.error());
  return run_command(sandbox, is_transparent);
}

// Copying our memory would take a twentieth of a launch. The child may use the heap, since we have no other thread by
// now and are suspended until it executes the command.
pid_t start_command(const Sandbox& sandbox, const rlimit& descriptors, bool is_transparent) {
  const pid_t command = vfork();  // NOLINT(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork)
  if (command == 0) _exit(become_command(sandbox, descriptors, is_transparent));  // NOLINT(clang-analyzer-unix.Vfork)
  return command;
}

class Init {
 public:
  Init(const Sandbox& sandbox, int channel) : sandbox_(sandbox), channel_(channel), scaffold_(sandbox.plan.files) {}

  int run() {
    close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, channel_, sandbox_.write_watch, sandbox_.janitor});
    const rlimit descriptors = allow_more_descriptors();
    if (auto done = set_up(); !done) return give_up(done.error());
    Guards guards(sandbox_.plan.files, scaffold_, sandbox_.janitor);
    const NetworkPlan& planned = sandbox_.plan.network;
    guards.show(network_.is_transparent() ? planned.resolver_files : planned.relay_files);
    if (auto started = guards.start(); !started) return give_up(started.error());

    const sigset_t child_signal = signal_set({SIGCHLD});
    const Fd child_signals(signalfd(-1, &child_signal, SFD_CLOEXEC));
    forget_pending_signals();
    const pid_t command = child_signals ? start_command(sandbox_, descriptors, network_.is_transparent()) : -1;
    if (command < 0) return give_up(fail_errno("cannot start the command").error());
    // They end with the command's.
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO, sandbox_.write_watch}) close(fd);
    return finish(serve_until_exit(command, child_signals.get(), guards));
  }

 private:
  Result<> set_up() {
    // Were the supervisor dead already, the exchange below would fail.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return fail_errno("cannot tie the sandbox to the launcher");
    if (!sandbox_.shares_process_group && setsid() < 0) return fail_errno("cannot start a session");
    if (auto done = keep_identity(sandbox_.user, sandbox_.group); !done) return done;
    if (prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot make init untraceable");

    // The kernel takes almost as long over the network as over the mounts, so it gets a thread if one is to be had.
    const std::shared_future<bool> opened =
        std::async(std::launch::async | std::launch::deferred, [this] { return hand_over_sockets(); });
    // The mounts wait for a proxy that starts at once, and that waits for its sockets.
    if (sandbox_.plan.proxy.starts_at_once && !opened.get()) _exit(launch_failed);
    if (auto done = set_up_files(); !done) return done;
    if (!opened.get()) _exit(launch_failed);
    return network_.enter();
  }

  // False after a failure, which has been reported.
  bool hand_over_sockets() {
    const auto sockets = network_.open(sandbox_.plan.network);
    if (sockets && sandbox_.debug && !network_.obstacle().empty()) {
      report_debug("the network is not transparent: " + network_.obstacle());
    }
    const Result<> sent = send_sockets(channel_, sockets);
    if (!sent) report(fmt::format("cannot hand over the sandbox's ports: {}", sent.error().message));
    return sent && sockets;
  }

  Result<> set_up_files() {
    if (auto done = streams_.protect(); !done) return done;
    std::vector<Fd> trust_files;
    char message = 0;
    if (receive_with_fds(channel_, {&message, 1}, trust_files) != 1 || message != message_proceed) _exit(launch_failed);
    if (auto done = enter_new_root(sandbox_.plan, scaffold_, trust_files); !done) return done;
    return streams_.exchange_devices();
  }

  // Returns the command's wait status.
  Result<int> serve_until_exit(pid_t command, int child_signals, Guards& guards) {
    enum Source : std::uint8_t { signalled, child_changed, host_changed, asked_for_sockets, of_streams };
    for (std::vector<pollfd> ready;;) {
      ready = {{channel_, POLLIN}, {child_signals, POLLIN}, {guards.changes(), POLLIN}, network_.interest()};
      streams_.add_interests(ready);
      if (poll(ready.data(), ready.size(), guards.timeout_ms()) < 0 && errno != EINTR) return fail_errno("cannot wait");
      if (ready[host_changed].revents != 0 || guards.timeout_ms() == 0) {
        if (auto restored = guards.restore(); !restored) return failure_of(restored);
      }
      if (ready[asked_for_sockets].revents != 0) network_.supply_sockets();
      streams_.attend(std::span(ready).subspan(of_streams));
      char signal = 0;
      if (ready[signalled].revents != 0) {
        if (read(channel_, &signal, 1) != 1) return SIGKILL;
        pass_on(signal, command);
        if (signal == SIGCONT) tell_supervisor(message_continued);
      }
      const bool has_changed = ready[child_changed].revents != 0;
      if (const auto status = has_changed ? reap(command, child_signals) : std::nullopt) return *status;
      const bool may_have_stopped = sandbox_.has_terminal && (has_changed || signal == SIGCONT);
      if (may_have_stopped && is_stopped(command)) tell_supervisor(message_stopped);
    }
  }

  [[nodiscard]] int finish(const Result<int>& status) const {
    kill(-1, SIGKILL);  // Before the watch ends, and before a message that may have to wait.
    if (!status) return give_up({"the sandbox was ended, since its rules no longer hold: " + status.error().message});
    if (WIFSIGNALED(*status)) std::ignore = write_all(channel_, std::string(1, static_cast<char>(WTERMSIG(*status))));
    while (waitpid(-1, nullptr, __WALL) > 0) continue;
    if (errno == ECHILD) tell_supervisor(message_alone);
    return exit_status(*status);
  }

  void tell_supervisor(char message) const { send(channel_, &message, 1, MSG_DONTWAIT); }

  const Sandbox& sandbox_;
  int channel_;
  Scaffold scaffold_;
  SandboxNetwork network_;
  Streams streams_;
};

}  // namespace

int run_init(const Sandbox& sandbox, int channel) { return Init(sandbox, channel).run(); }

}  // namespace srt::launcher
