#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/linux/fallback/guards.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/linux/sandbox/command.hpp"
#include "launcher/linux/sandbox/network.hpp"
#include "launcher/linux/sandbox/sandbox.hpp"
#include "launcher/linux/sandbox/streams.hpp"
#include "launcher/linux/side_job.hpp"
#include "launcher/linux/view/view.hpp"
#include "launcher/plan/ssh.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr timespec no_wait{};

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

// Of two timeouts for poll().
int earlier(int a, int b) { return a < 0 || b < 0 ? std::max(a, b) : std::min(a, b); }

class Init {
 public:
  Init(const Sandbox& sandbox, Channel supervisor, Channel broker, Streams& streams)
      : sandbox_(sandbox),
        supervisor_(std::move(supervisor)),
        broker_(std::move(broker)),
        view_(sandbox.plan),
        guards_(sandbox.plan.files, view_.scaffold(), view_.watch(), sandbox.janitor),
        streams_(streams) {}

  int run() {
    close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, supervisor_.fd(), broker_.fd(), sandbox_.janitor});
    // Each watched directory takes a descriptor.
    std::optional<Command> pending(std::in_place, sandbox_, broker_, allow_more_descriptors());
    if (auto done = set_up(*pending); !done) return pass_up(done.error());

    const sigset_t child_signal = signal_set({SIGCHLD});
    const Fd child_signals(signalfd(-1, &child_signal, SFD_CLOEXEC));
    if (!child_signals) return pass_up(during(Stage::other, fail_errno("cannot start the command")).error());
    forget_pending_signals();
    const auto command = pending->start();
    pending.reset();
    if (!command) return pass_up(command.error());
    if (command->id == 0) return command->status;
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO}) close(fd);  // They end with the command's.
    return finish(serve_until_exit(command->id, child_signals.get()));
  }

 private:
  OrFailure<> set_up(Command& command) {
    if (auto done = during(Stage::namespaces, set_up_process()); !done) return done;
    if (auto opened = during(Stage::other, view_.watch().open()); !opened) return opened;

    if (auto done = build_in_parallel(command); !done) return done;
    if (auto entered = during(Stage::namespaces, network_.enter()); !entered) return entered;

    const NetworkPlan& planned = sandbox_.plan.network;
    Result<> started = view_.add_script(sandbox_.plan.ssh_for_git);
    if (started) started = guards_.start();
    if (started && !network_.is_transparent()) started = wrap_ssh(command);
    if (started) started = view_.start(network_.is_transparent() ? planned.resolver_files : planned.relay_files);
    if (started && sandbox_.plan.proxy.starts_at_once)
      started = view_.add_trust_files(await(Message::Type::served).fds);
    return during(Stage::other, std::move(started));
  }

  // Few launches need it, and PATH may be long.
  Result<> wrap_ssh(Command& command) {
    const auto wrapper = [&] {
      const LoweredCapabilities as_the_command;
      return wrapper_for_ssh(sandbox_.plan, HostFiles());
    }();
    if (!wrapper) return {};
    command.put_first_on_path(parent_of(wrapper->path));
    return view_.add_script(*wrapper);
  }

  // The network takes almost as long as the mounts.
  OrFailure<> build_in_parallel(Command& command) {
    OrFailure<> has_network;
    OrFailure<> has_files;
    {
      const SideJob network([&] {
        has_network = hand_over_sockets();
        if (has_network) has_network = during(Stage::confinement, command.prepare_filter());
      });
      has_files = set_up_files();
    }
    return has_network ? has_files : has_network;
  }

  // A supervisor that sends anything else has given up, and says why itself.
  Message await(Message::Type type) {
    auto message = supervisor_.receive(Channel::Wait::yes);
    if (!message || message->type != type) _exit(launch_failed);
    return std::move(*message);
  }

  [[nodiscard]] Result<> set_up_process() const {
    // Were the supervisor dead already, the exchange with it would fail.
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0) return fail_errno("cannot tie the sandbox to the launcher");
    if (!sandbox_.shares_process_group && setsid() < 0) return fail_errno("cannot start a session");
    if (auto done = keep_identity(sandbox_.user, sandbox_.group); !done) return done;
    if (prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot make init untraceable");
    return {};
  }

  OrFailure<> hand_over_sockets() {
    auto sockets = during(Stage::namespaces, network_.open(sandbox_.plan.network));
    if (!sockets) return failure_of(sockets);
    if (sandbox_.debug && !network_.obstacle().empty())
      report_debug("the network is not transparent: " + network_.obstacle());
    if (send_sockets(supervisor_, *sockets)) return {};
    return during(Stage::other, fail_errno("cannot hand over the sandbox's ports"));
  }

  OrFailure<> set_up_files() {
    if (auto done = during(Stage::other, streams_.protect()); !done) return done;
    await(Message::Type::proceed);
    if (auto built = view_.build(); !built) return built;
    return during(Stage::other, streams_.exchange_devices());
  }

  // Returns the command's wait status.
  Result<int> serve_until_exit(pid_t command, int child_signals) {
    enum Source : std::uint8_t { signalled, child_changed, host_changed, of_broker, asked_for_sockets, of_streams };
    for (std::vector<pollfd> ready;;) {
      const pollfd changes = view_.watch().interest();
      const int timeout = changes.fd < 0 ? std::max(view_.timeout_ms(), 0) : view_.timeout_ms();
      ready = {
          {supervisor_.fd(), POLLIN}, {child_signals, POLLIN}, changes, {broker_.fd(), POLLIN}, network_.interest()};
      streams_.add_interests(ready);
      if (poll(ready.data(), ready.size(), earlier(timeout, guards_.timeout_ms())) < 0 && errno != EINTR) {
        return fail_errno("cannot wait");
      }
      if (auto kept = follow_host(ready[host_changed].revents != 0); !kept) return failure_of(kept);
      if (auto kept = ready[of_broker].revents != 0 ? follow_broker() : Result<>(); !kept) return failure_of(kept);
      if (ready[asked_for_sockets].revents != 0) network_.supply_sockets();
      streams_.attend(std::span(ready).subspan(of_streams));
      const int signal = ready[signalled].revents != 0 ? pass_on_signal(command) : 0;
      if (!supervisor_) return SIGKILL;
      const bool has_changed = ready[child_changed].revents != 0;
      if (const auto status = has_changed ? reap(command, child_signals) : std::nullopt) return *status;
      const bool may_have_stopped = sandbox_.has_terminal && (has_changed || signal == SIGCONT);
      if (may_have_stopped && is_stopped(command)) supervisor_.offer(Message::Type::stopped);
    }
  }

  Result<> follow_host(bool is_signalled) {
    DirectoryWatch& watch = view_.watch();
    const bool has_news = is_signalled || watch.timeout_ms() == 0;
    const PathSet changed = has_news ? watch.take() : PathSet();
    Result<> kept = guards_.restore(changed);
    if (kept) kept = view_.update(changed);
    if (has_news) watch.rest();
    return kept;
  }

  // The command must find what it has just made in a mirror.
  Result<> follow_broker() {
    const auto message = broker_.receive(Channel::Wait::no);
    if (!message) return {};
    Result<> kept = view_.update({message->text});
    broker_.send(Message::Type::refreshed);
    return kept;
  }

  // Returns its number.
  int pass_on_signal(pid_t command) {
    const auto message = supervisor_.receive(Channel::Wait::no);
    if (!message) return 0;
    pass_on(message->number, command);
    if (message->number == SIGCONT) supervisor_.offer(Message::Type::continued);
    return message->number;
  }

  [[nodiscard]] int finish(const Result<int>& status) const {
    kill(-1, SIGKILL);  // Before the watch ends, and before a message that may have to wait.
    if (!status) {
      return pass_up(
          {Stage::other, {"the sandbox was ended, since its rules no longer hold: " + status.error().message}});
    }
    if (WIFSIGNALED(*status)) supervisor_.send(Message::Type::killed, WTERMSIG(*status));
    while (waitpid(-1, nullptr, __WALL) > 0) continue;
    if (errno == ECHILD) supervisor_.offer(Message::Type::alone);
    return exit_status(*status);
  }

  // The sysctls that may explain a failure look different from in here.
  [[nodiscard]] int pass_up(const Failure& failure) const {
    supervisor_.send(failure);
    return launch_failed;
  }

  const Sandbox& sandbox_;
  Channel supervisor_;
  Channel broker_;
  View view_;
  Guards guards_;
  SandboxNetwork network_;
  Streams& streams_;
};

}  // namespace

void run_init(const Sandbox& sandbox, Channel supervisor, Channel broker) {
  std::optional<Streams> streams(std::in_place);
  Init init(sandbox, std::move(supervisor), std::move(broker), *streams);
  const int status = init.run();
  streams.reset();
  _exit(status);  // To free the rest would only keep the caller waiting.
}

}  // namespace srt::launcher
