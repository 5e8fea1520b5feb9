#include "launcher/linux/supervisor/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <iterator>

#include "launcher/linux/deadline.hpp"
#include "launcher/linux/forgetting.hpp"
#include "launcher/linux/proxy/proxies.hpp"
#include "launcher/linux/proxy/trust.hpp"
#include "launcher/linux/sandbox.hpp"
#include "launcher/linux/sandbox/network.hpp"
#include "launcher/linux/supervisor/control_input.hpp"
#include "launcher/linux/supervisor/init_channel.hpp"
#include "launcher/linux/supervisor/signals.hpp"
#include "launcher/linux/supervisor/stand_in_keeper.hpp"
#include "launcher/linux/supervisor/terminal.hpp"
#include "launcher/linux/supervisor/violation_report.hpp"
#include "launcher/linux/supervisor/write_watch.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/report.hpp"

namespace srt::launcher {
namespace {

constexpr int namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC;  // Init adds the network.
constexpr std::chrono::seconds time_to_terminate(2);

struct Ending {
  int status;
  bool interrupted = false;  // The launcher got SIGINT, and the command died of it.
};

// So that the other end of a pipe notices when the command closes it.
void let_go_of_streams() {
  const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(null.get(), stream);
}

Sandbox sandbox_for(const Launch& launch, const sigset_t& callers_signal_mask, const Terminal& terminal) {
  const Plan& plan = launch.plan;
  const LandlockDuties landlock = landlock_duties(plan);
  if (!plan.unix_sockets.empty() && !plan.any_unix_socket && !landlock.unix_sockets) {
    report_warning("allowUnixSockets has no effect: it needs Landlock ABI 9, and allowNestedUserNamespaces off");
  }
  return {.plan = plan,
          .command = launch.command,
          .landlock = landlock,
          .user = geteuid(),
          .group = getegid(),
          .callers_signal_mask = callers_signal_mask,
          .shares_process_group = terminal.exists() || landlock.signals,
          .has_terminal = terminal.exists(),
          .debug = launch.debug};
}

// What the supervisor attends to while there is a sandbox.
struct Running {
  Child& init;
  InitChannel& channel;
  Proxies& proxies;
  WriteWatch& writes;
  Terminal& terminal;
  StandInKeeper& stand_ins;

  void follow_init() const {
    switch (channel.next_message()) {
      case message_stopped: terminal.command_stopped(); break;
      case message_continued: terminal.command_continued(); break;
      case message_alone: stand_ins.leave_early(); break;  // While the kernel takes the namespaces apart.
      default: break;
    }
  }
};

// Stands between a sandbox and the caller: signals and settings go in, violations and messages come out.
class Supervisor {
 public:
  Supervisor(Launch& launch, CallersSignals signals, Fd violations_file, ProxySockets published)
      : launch_(launch),
        published_(std::move(published)),
        signals_(std::move(signals)),
        violations_(launch, std::move(violations_file), errors_),
        control_(launch.control_fd, tls_under(launch.plan.proxy.shared), errors_) {}

  Result<Ending> run(ProxyLink to_shared_proxy) {
    auto ending = run_sandbox(std::move(to_shared_proxy));
    violations_.finish(signals_.fd(), signals_.got_any());
    std::ignore = errors_.finish(signals_.fd(), signals_.got_any());  // There is nowhere else to complain.
    return ending;
  }

 private:
  Result<Ending> run_sandbox(ProxyLink to_shared_proxy) {
    const FilePlan& files = launch_.plan.files;
    auto ends = make_channel();
    if (!ends) return failure_of(ends);
    auto handover = launch_.wants_violations() ? make_channel() : std::pair<Fd, Fd>();
    if (!handover) return failure_of(handover);
    InitChannel channel(std::move(ends->first));
    Terminal terminal(channel, launch_.may_stop());
    WriteWatch writes(files, std::move(handover->first));
    StandInKeeper stand_ins;  // Declared before init, which it must outlast.

    Sandbox sandbox = sandbox_for(launch_, signals_.callers_mask(), terminal);
    sandbox.write_watch = handover->second.get();
    sandbox.janitor = stand_ins.open_mailbox(files);
    auto forked = Child::fork(namespaces);
    if (!forked) {
      return fail("cannot create namespaces (are user namespaces allowed here?): {}", forked.error().message);
    }
    if (!*forked) {
      if (launch_.has_secrets) forget_secrets(launch_);
      _exit(run_init(sandbox, ends->second.get()));
    }
    Child& init = **forked;
    ends->second.reset();
    handover->second.reset();
    if (auto placed = stand_ins.place(files.stand_ins, init.exit_fd()); !placed) return failure_of(placed);

    Proxies proxies(launch_, std::move(to_shared_proxy), errors_, violations_);
    if (auto started = start_sandbox(channel, proxies); !started) return failure_of(started);
    let_go_of_streams();
    const Ending ending = watch({init, channel, proxies, writes, terminal, stand_ins});
    proxies.finish();
    return ending;
  }

  // Init is kept waiting only for a proxy that has to start first.
  Result<> start_sandbox(const InitChannel& channel, Proxies& proxies) {
    const ProxyPlan& plan = launch_.plan.proxy;
    if (auto taken = take_update(proxies); !taken) return taken;
    if (!plan.starts_at_once) {
      if (auto sent = channel.let_proceed({}); !sent) return sent;
    }
    auto sockets = channel.await_sockets();
    if (!sockets) return failure_of(sockets);
    if (sockets->empty()) return {};  // Init has said why, and watch() gets its status.
    std::ranges::move(published_, std::back_inserter(*sockets));
    proxies.listen_on(std::move(*sockets));
    if (!plan.starts_at_once) return {};

    auto ca_certificate = proxies.start();
    if (!ca_certificate) return failure_of(ca_certificate);
    auto trust_files = plan.termination ? make_trust_files(plan, *ca_certificate) : std::vector<Fd>();
    if (!trust_files) return failure_of(trust_files);
    if (auto taken = take_update(proxies); !taken) return taken;
    return channel.let_proceed(*trust_files);
  }

  Result<> take_update(Proxies& proxies) {
    auto settings = control_.read();
    if (!settings) return failure_of(settings);
    if (*settings) proxies.update(**settings);
    return {};
  }

  Ending watch(const Running& running) {
    enum Source : std::uint8_t { ended, signalled, updated, wrote, error_room, file_room, continued, told, of_proxy };
    const auto& [init, channel, proxies, writes, terminal, stand_ins] = running;
    Deadline last_chance;
    for (;;) {
      std::vector<pollfd> found{{init.exit_fd(), POLLIN}, {signals_.fd(), POLLIN}, control_.interest(),
                                writes.interest(),        errors_.interest(),      violations_.interest(),
                                terminal.interest(),      channel.interest()};
      proxies.add_interests(found);
      if (!last_chance.poll(found)) break;
      if (found[signalled].revents != 0) pass_on_signal(channel);
      if (found[ended].revents != 0) break;
      if (found[continued].revents != 0) terminal.pass_on_continue();
      if (found[told].revents != 0) running.follow_init();
      if (auto taken = found[updated].revents != 0 ? take_update(proxies) : Result<>(); !taken) {
        errors_.report(fmt::format("{}; ending the command", taken.error().message));
        channel.signal_command(SIGTERM);
        last_chance = Deadline(time_to_terminate);
      }
      proxies.attend(std::span(found).subspan(of_proxy));
      if (found[wrote].revents != 0) report_writes(writes.attend(found[wrote].revents), proxies);
      errors_.flush();
      violations_.flush();
    }
    if (last_chance.is_set()) return {launch_failed};  // Init is killed as it goes out of scope.
    return {exit_status(init.wait()), signals_.got_interrupt() && channel.command_died_of_interrupt()};
  }

  void pass_on_signal(const InitChannel& channel) {
    if (const auto number = signals_.take()) channel.signal_command(*number);
  }

  void report_writes(std::vector<Violation> refused, Proxies& proxies) {
    for (Violation& violation : refused) {
      proxies.tell_of_write(violation);
      violations_.add(std::move(violation));
    }
  }

  Launch& launch_;
  ProxySockets published_;  // Until the proxy gets them.
  CallersSignals signals_;
  Scribe errors_{STDERR_FILENO};
  ViolationReport violations_;
  ControlInput control_;
};

}  // namespace

Result<int> supervise(Launch& launch, ProxyLink to_shared_proxy) {
  auto violations_file = open_violations_file(launch);  // A named pipe waits for its reader, and Ctrl-C still works.
  if (!violations_file) return failure_of(violations_file);
  auto published = open_published_ports(launch.plan.network.published);
  if (!published) return failure_of(published);
  CallersSignals signals;
  if (auto taken = signals.take_over(launch.may_stop()); !taken) return failure_of(taken);
  auto ending = Supervisor(launch, std::move(signals), std::move(*violations_file), std::move(*published))
                    .run(std::move(to_shared_proxy));
  if (!ending) return failure_of(ending);
  if (ending->interrupted) die_of_interrupt();
  return ending->status;
}

Result<> try_own_proxy(const Launch& launch) {
  Scribe errors(STDERR_FILENO);
  ViolationReport violations(launch, Fd(), errors);
  Proxies proxies(launch, ProxyLink(), errors, violations);
  auto started = proxies.start();
  if (started) proxies.finish();
  std::ignore = errors.finish(/*signals=*/-1, /*hurried=*/false);
  return started ? Result<>() : failure_of(started);
}

}  // namespace srt::launcher
