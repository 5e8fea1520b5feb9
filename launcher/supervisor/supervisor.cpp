#include "launcher/supervisor/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <iterator>

#include "launcher/linux/deadline.hpp"
#include "launcher/linux/fallback/stand_in_keeper.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/linux/sandbox/network.hpp"
#include "launcher/linux/sandbox/sandbox.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/supervisor/broker_process.hpp"
#include "launcher/supervisor/control_input.hpp"
#include "launcher/supervisor/forgetting.hpp"
#include "launcher/supervisor/init_channel.hpp"
#include "launcher/supervisor/proxies.hpp"
#include "launcher/supervisor/signals.hpp"
#include "launcher/supervisor/terminal.hpp"
#include "launcher/supervisor/trust.hpp"
#include "launcher/supervisor/violation_report.hpp"

namespace srt::launcher {
namespace {

constexpr int namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC;  // Init adds the network.
constexpr std::chrono::seconds time_to_terminate(2);
constexpr std::chrono::milliseconds life_of_trivial_command(3);  // For any other, the proxy loads while it does.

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
  BrokerProcess& broker;
  Terminal& terminal;
  StandInKeeper& stand_ins;

  // True once nothing but init is left in the sandbox.
  [[nodiscard]] bool follow_init() const {
    using enum Message::Type;
    const auto message = channel.next_message();
    if (message == stopped) terminal.command_stopped();
    if (message == continued) terminal.command_continued();
    if (message == alone) stand_ins.leave_early();  // While the kernel takes the namespaces apart.
    return message == alone;
  }
};

// Stands between a sandbox and the caller: signals and settings go in, violations and messages come out.
class Supervisor {
 public:
  Supervisor(Launch& launch, CallersSignals signals, Fd violations_file, ProxySockets published)
      : launch_(launch),
        published_(std::move(published)),
        signals_(std::move(signals)),
        console_(launch),
        violations_(launch, std::move(violations_file), errors_, console_),
        control_(launch.control_fd, tls_under(launch.plan.proxy.shared), errors_) {}

  OrFailure<Ending> run(ProxyLink to_shared_proxy) {
    auto ending = run_sandbox(std::move(to_shared_proxy));
    violations_.finish(signals_.fd(), signals_.got_any());
    std::ignore = errors_.finish(signals_.fd(), signals_.got_any());  // There is nowhere else to complain.
    return ending;
  }

 private:
  OrFailure<Ending> run_sandbox(ProxyLink to_shared_proxy) {
    const FilePlan& files = launch_.plan.files;
    if (auto watched = during(Stage::other, watch_owners()); !watched) return failure_of(watched);
    auto ends = during(Stage::other, Channel::pair());
    if (!ends) return failure_of(ends);
    auto to_broker =
        BrokerProcess::is_needed(launch_) ? during(Stage::other, Channel::pair()) : std::pair<Channel, Channel>();
    if (!to_broker) return failure_of(to_broker);
    InitChannel channel(std::move(ends->first));
    Terminal terminal(channel, launch_.may_stop());
    // These two are declared before init, which they must outlast.
    StandInKeeper stand_ins;
    BrokerProcess broker;

    Sandbox sandbox = sandbox_for(launch_, signals_.callers_mask(), terminal);
    sandbox.janitor = stand_ins.open_mailbox(files);
    auto init = start_init(sandbox, std::move(ends->second), std::move(to_broker->second));
    if (!init) return failure_of(init);
    if (auto placed = during(Stage::other, stand_ins.place(files.stand_ins, init->exit_fd())); !placed)
      return failure_of(placed);

    Proxies proxies(launch_, std::move(to_shared_proxy), errors_, violations_, console_);
    Result<> begun = begin(channel, proxies);
    if (begun && to_broker->first) begun = broker.start(launch_, std::move(to_broker->first));
    if (const Result<> opened = begun ? console_.open() : Result<>(); !opened && launch_.asks()) begun = opened;
    if (!begun) return during(Stage::other, failure_of(begun));
    if (auto served = serve_sockets(channel, proxies); !served) return failure_of(served);
    let_go_of_streams();
    const auto forced = watch({*init, channel, proxies, broker, terminal, stand_ins});
    if (!forced || *forced) init->end();
    proxies.finish();
    reply_to_console(proxies.network());  // Its last change may be what let the command end.
    if (!forced) return std::unexpected(forced.error());
    return *forced ? **forced : await_ending(*init, channel);
  }

  Result<> watch_owners() {
    for (const pid_t id : launch_.end_with) {
      auto owner = watch_process(id);
      if (!owner) return failure_of(owner);
      owners_.push_back(std::move(*owner));
    }
    return {};
  }

  OrFailure<Ending> await_ending(Child& init, InitChannel& channel) {
    const int status = exit_status(init.wait());
    auto fatal_signal = channel.last_words();
    if (!fatal_signal) return failure_of(fatal_signal);
    return Ending{status, signals_.got_interrupt() && *fatal_signal == SIGINT};
  }

  OrFailure<Child> start_init(const Sandbox& sandbox, Channel to_supervisor, Channel to_broker) {
    auto forked = Child::fork(namespaces);
    if (!forked) {
      return during(Stage::namespaces,
                    fail_because("cannot create namespaces (are user namespaces allowed here?)", forked.error()));
    }
    if (*forked) return std::move(**forked);
    if (launch_.has_secrets) forget_secrets(launch_);
    run_init(sandbox, std::move(to_supervisor), std::move(to_broker));
  }

  // A proxy that has to start first loads while init builds the sandbox.
  Result<> begin(const InitChannel& channel, Proxies& proxies) {
    if (auto taken = take_update(proxies); !taken) return taken;
    if (auto told = channel.tell(Message::Type::proceed); !told) return told;
    return launch_.plan.proxy.starts_at_once ? proxies.prepare() : Result<>();
  }

  OrFailure<> serve_sockets(InitChannel& channel, Proxies& proxies) {
    auto sockets = channel.await_sockets();
    if (!sockets) return failure_of(sockets);
    if (sockets->empty()) return {};  // Init has died, and watch() gets its status.
    std::ranges::move(published_, std::back_inserter(*sockets));
    proxies.listen_on(std::move(*sockets));
    return launch_.plan.proxy.starts_at_once ? during(Stage::other, start_proxy(channel, proxies)) : OrFailure<>();
  }

  Result<> start_proxy(const InitChannel& channel, Proxies& proxies) {
    const ProxyPlan& plan = launch_.plan.proxy;
    if (auto handed = proxies.hand_over(); !handed) return handed;
    const TrustBundle roots = plan.termination ? hosts_roots(plan) : TrustBundle();
    auto ca_certificate = proxies.await_ready();
    if (!ca_certificate) return failure_of(ca_certificate);
    auto trust_files = plan.termination ? make_trust_files(plan, *ca_certificate, roots) : std::vector<Fd>();
    if (!trust_files) return failure_of(trust_files);
    if (auto taken = take_update(proxies); !taken) return taken;
    return channel.tell(Message::Type::served, *trust_files);
  }

  Result<> take_update(Proxies& proxies) {
    auto settings = control_.read();
    if (!settings) return failure_of(settings);
    if (*settings) console_.rebase(std::move(**settings));
    pass_on_orders(proxies);
    return {};
  }

  void pass_on_orders(Proxies& proxies) {
    for (const Console::Order& order : console_.take_orders()) proxies.carry_out(order);
    reply_to_console(proxies.network());
  }

  void reply_to_console(const Attachment& network) {
    if (!network.owes_confirmation()) console_.reply(/*has_network=*/!network.is_lost());
  }

  // Until the command has ended. If it gives an ending of its own, or fails, init is still running.
  OrFailure<std::optional<Ending>> watch(const Running& running) {
    enum Source : std::uint8_t { ended, signalled, updated, wrote, error_room, file_room, continued, told, of_owners };
    const auto& [init, channel, proxies, broker, terminal, stand_ins] = running;
    Deadline last_chance;
    Deadline head_start = launch_.expects_traffic ? Deadline(life_of_trivial_command) : Deadline();
    for (;;) {
      std::vector<pollfd> found{{init.exit_fd(), POLLIN}, {signals_.fd(), POLLIN}, control_.interest(),
                                broker.interest(),        errors_.interest(),      violations_.interest(),
                                terminal.interest(),      channel.interest()};
      for (const Fd& owner : owners_) found.push_back({owner.get(), POLLIN});
      console_.add_interests(found);
      proxies.add_interests(found);
      const bool has_news = (head_start.is_set() ? head_start : last_chance).poll(found);
      if (!has_news && !head_start.is_set()) break;
      if (head_start.has_passed()) {
        head_start = {};
        std::ignore = proxies.prepare();  // The first connection tries again, and reports a failure.
      }
      if (found[signalled].revents != 0) pass_on_signal(channel);
      if (found[ended].revents != 0) break;
      const auto owners = std::span(found).subspan(of_owners, owners_.size());
      if (std::ranges::any_of(owners, &pollfd::revents)) return Ending{exit_status(SIGKILL)};
      if (found[continued].revents != 0) terminal.pass_on_continue();
      if (found[told].revents != 0 && running.follow_init()) break;
      if (auto taken = found[updated].revents != 0 ? take_update(proxies) : Result<>(); !taken) {
        errors_.report(fmt::format("{}; ending the command", taken.error().message));
        channel.signal_command(SIGTERM);
        last_chance = Deadline(time_to_terminate);
      }
      proxies.attend(console_.attend(std::span(found).subspan(of_owners + owners.size())));
      pass_on_orders(proxies);
      if (found[wrote].revents != 0) report_writes(broker, proxies);
      if (!broker.health()) return std::unexpected(broker.health().error());
      errors_.flush();
      violations_.flush();
    }
    if (last_chance.is_set()) return Ending{launch_failed};
    while (report_writes(broker, proxies)) continue;
    return std::nullopt;
  }

  void pass_on_signal(const InitChannel& channel) {
    if (const auto number = signals_.take()) channel.signal_command(*number);
  }

  // False if there were none.
  bool report_writes(BrokerProcess& broker, Proxies& proxies) {
    std::vector<Violation> refused = broker.take_violations();
    for (Violation& violation : refused) {
      proxies.tell_of_write(violation);
      violations_.add(std::move(violation));
    }
    return !refused.empty();
  }

  Launch& launch_;
  ProxySockets published_;  // Until the proxy gets them.
  std::vector<Fd> owners_;  // Of --end-with.
  CallersSignals signals_;
  ReportWriter errors_{STDERR_FILENO};
  Console console_;
  ViolationReport violations_;
  ControlInput control_;
};

}  // namespace

OrFailure<int> supervise(Launch& launch, ProxyLink to_shared_proxy) {
  auto violations_file = open_violations_file(launch);  // A named pipe waits for its reader, and Ctrl-C still works.
  if (!violations_file) return during(Stage::other, failure_of(violations_file));
  auto published = open_published_ports(launch.plan.network.published);
  if (!published) return during(Stage::other, failure_of(published));
  CallersSignals signals;
  if (auto taken = signals.take_over(launch.may_stop()); !taken) return during(Stage::other, failure_of(taken));
  auto ending = Supervisor(launch, std::move(signals), std::move(*violations_file), std::move(*published))
                    .run(std::move(to_shared_proxy));
  if (!ending) return failure_of(ending);
  if (ending->interrupted) die_of_interrupt();
  return ending->status;
}

Result<> try_own_proxy(const Launch& launch) {
  ReportWriter errors(STDERR_FILENO);
  Console console(launch);
  ViolationReport violations(launch, Fd(), errors, console);
  Proxies proxies(launch, ProxyLink(), errors, violations, console);
  Result<> handed = proxies.hand_over();
  auto started = handed ? proxies.await_ready() : failure_of(handed);
  if (started) proxies.finish();
  std::ignore = errors.finish(/*signals=*/-1, /*hurried=*/false);
  return started ? Result<>() : failure_of(started);
}

}  // namespace srt::launcher
