#include "launcher/linux/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <iterator>

#include "launcher/linux/control_input.hpp"
#include "launcher/linux/proxies.hpp"
#include "launcher/linux/sandbox.hpp"
#include "launcher/linux/stand_ins.hpp"
#include "launcher/linux/terminal.hpp"
#include "launcher/linux/trust.hpp"
#include "launcher/linux/violation_report.hpp"
#include "launcher/linux/write_watch.hpp"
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

// Returns a descriptor that yields the signals meant for the command.
Result<Fd> take_over_signals(sigset_t& callers_mask) {
  const sigset_t passed_on = signal_set({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2});
  sigset_t blocked = passed_on;
  for (const int signal : {SIGCHLD, SIGPIPE, SIGTTOU}) sigaddset(&blocked, signal);
  std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, exit statuses would be thrown away.
  sigprocmask(SIG_BLOCK, &blocked, &callers_mask);
  Fd signals(signalfd(-1, &passed_on, SFD_CLOEXEC));
  if (!signals) return fail_errno("cannot watch for signals");
  return signals;
}

// An update must not wait while any of the sandbox runs, and a command can make the terminal send these. Stopping the
// whole sandbox first would not do, since a timer can continue a process.
void refuse_to_stop() {
  const sigset_t stops = signal_set({SIGTSTP, SIGTTIN});
  sigprocmask(SIG_BLOCK, &stops, nullptr);
}

// So that the other end of a pipe notices when the command closes it.
void let_go_of_streams() {
  const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(null.get(), stream);
}

Result<> let_init_proceed(int channel, const std::vector<Fd>& trust_files) {
  std::vector<int> numbers(trust_files.size());
  std::ranges::transform(trust_files, numbers.begin(), &Fd::get);
  auto sent = send_with_fds(channel, {&message_proceed, 1}, numbers);
  return sent || errno == EPIPE ? Result<>() : sent;  // An init that has gone has said why.
}

// Stands between a sandbox and the caller: signals and settings go in, violations and messages come out.
class Supervisor {
 public:
  Supervisor(const Launch& launch, Fd signals, Scribe& errors, Fd violations_file, ProxySockets published)
      : launch_(launch),
        published_(std::move(published)),
        signals_(std::move(signals)),
        errors_(errors),
        violations_(launch, std::move(violations_file), errors),
        control_(launch.control_fd, tls_under(launch.plan.proxy.shared), errors) {}

  Result<Ending> run(ProxyLink to_shared_proxy, const sigset_t& callers_signal_mask) {
    auto ending = run_sandbox(std::move(to_shared_proxy), callers_signal_mask);
    violations_.finish(signals_.get(), got_signal_);
    std::ignore = errors_.finish(signals_.get(), got_signal_);  // There is nowhere else to complain.
    return ending;
  }

 private:
  Result<Ending> run_sandbox(ProxyLink to_shared_proxy, const sigset_t& callers_signal_mask) {
    const Plan& plan = launch_.plan;
    Terminal terminal(!launch_.control_fd);
    Sandbox sandbox{plan, launch_.command, landlock_duties(plan), geteuid(), getegid(), callers_signal_mask};
    sandbox.has_terminal = terminal.exists();
    sandbox.debug = launch_.debug;
    sandbox.shares_process_group = terminal.exists() || sandbox.landlock.signals;
    if (!plan.unix_sockets.empty() && !plan.any_unix_socket && !sandbox.landlock.unix_sockets) {
      report_warning("allowUnixSockets has no effect: it needs Landlock ABI 9, and allowNestedUserNamespaces off");
    }
    auto ends = make_channel();
    if (!ends) return failure_of(ends);
    channel_ = std::move(ends->first);
    auto handover = launch_.reporting.wanted() || plan.proxy.wants_writes() ? make_channel() : std::pair<Fd, Fd>();
    if (!handover) return failure_of(handover);
    sandbox.write_watch = handover->second.get();
    WriteWatch writes(plan.files, std::move(handover->first));

    StandIns stand_ins;  // Declared first, since it must outlast init.
    sandbox.janitor = stand_ins.open_mailbox(plan.files);
    auto forked = Child::fork(namespaces);
    if (!forked)
      return fail("cannot create namespaces (are user namespaces allowed here?): {}", forked.error().message);
    if (!*forked) _exit(run_init(sandbox, ends->second.get()));
    Child& init = **forked;
    ends->second.reset();
    handover->second.reset();
    if (auto placed = stand_ins.place(plan.files.stand_ins, init.exit_fd()); !placed) return failure_of(placed);

    Proxies proxies(launch_, std::move(to_shared_proxy), errors_, violations_);
    if (auto started = start_command(proxies); !started) return failure_of(started);
    let_go_of_streams();
    const Ending ending = watch(init, proxies, writes, terminal, stand_ins);
    proxies.finish();
    return ending;
  }

  // Init is kept waiting only for a proxy that has to start first.
  Result<> start_command(Proxies& proxies) {
    const ProxyPlan& plan = launch_.plan.proxy;
    if (auto taken = take_update(proxies); !taken) return taken;
    if (!plan.starts_at_once) {
      if (auto sent = let_init_proceed(channel_.get(), {}); !sent) return sent;
    }
    auto sockets = receive_sockets(channel_.get());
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
    return let_init_proceed(channel_.get(), *trust_files);
  }

  Result<> take_update(Proxies& proxies) {
    auto settings = control_.read();
    if (!settings) return failure_of(settings);
    if (*settings) proxies.update(**settings);
    return {};
  }

  Ending watch(Child& init, Proxies& proxies, WriteWatch& writes, Terminal& terminal, StandIns& stand_ins) {
    enum Source : std::uint8_t {
      ended,
      signalled,
      controlled,
      wrote,
      error_room,
      file_room,
      continued,
      told,
      of_proxy
    };
    Deadline last_chance;
    for (;;) {
      std::vector<pollfd> found{{init.exit_fd(), POLLIN}, {signals_.get(), POLLIN},
                                control_.interest(),      writes.interest(),
                                errors_.interest(),       violations_.interest(),
                                terminal.interest(),      {init_talks_ ? channel_.get() : -1, POLLIN}};
      proxies.add_interests(found);
      if (!last_chance.poll(found)) break;
      if (found[signalled].revents != 0) pass_on_signal();
      if (found[ended].revents != 0) break;
      if (found[continued].revents != 0) terminal.pass_on_continue(channel_.get());
      if (found[told].revents != 0) follow_init(terminal, stand_ins);
      if (auto taken = found[controlled].revents != 0 ? take_update(proxies) : Result<>(); !taken) {
        errors_.report(fmt::format("{}; ending the command", taken.error().message));
        signal_command(SIGTERM);
        last_chance = Deadline(time_to_terminate);
      }
      proxies.attend(std::span(found).subspan(of_proxy));
      if (found[wrote].revents != 0) report_writes(writes.attend(found[wrote].revents), proxies);
      errors_.flush();
      violations_.flush();
    }
    if (last_chance.is_set()) return {launch_failed};  // Init is killed as it goes out of scope.
    while (const char message = next_message()) {
      if (message != message_alone) fatal_signal_ = message;
    }
    return {exit_status(init.wait()), got_interrupt_ && fatal_signal_ == SIGINT};
  }

  void report_writes(std::vector<Violation> refused, Proxies& proxies) {
    for (Violation& violation : refused) {
      proxies.tell_of_write(violation);
      violations_.add(std::move(violation));
    }
  }

  // Zero if there is none.
  char next_message() {
    char message = 0;
    if (recv(channel_.get(), &message, 1, MSG_DONTWAIT) == 0) init_talks_ = false;
    return message;
  }

  void follow_init(Terminal& terminal, StandIns& stand_ins) {
    const char message = next_message();
    if (message == message_stopped) {
      terminal.command_stopped(channel_.get());
    } else if (message == message_continued) {
      terminal.command_continued();
    } else if (message == message_alone) {
      stand_ins.leave_early();  // While the kernel takes the namespaces apart.
    } else if (message != 0) {
      fatal_signal_ = message;
    }
  }

  void pass_on_signal() {
    signalfd_siginfo signal;
    if (read(signals_.get(), &signal, sizeof signal) <= 0) return;
    got_signal_ = true;
    got_interrupt_ |= signal.ssi_signo == SIGINT;
    signal_command(static_cast<char>(signal.ssi_signo));
  }

  void signal_command(char number) const { send(channel_.get(), &number, 1, MSG_DONTWAIT); }

  const Launch& launch_;
  ProxySockets published_;  // Until the proxy gets them.
  Fd signals_;
  Scribe& errors_;
  ViolationReport violations_;
  ControlInput control_;
  Fd channel_;  // To init.
  bool init_talks_ = true;
  char fatal_signal_ = 0;
  bool got_signal_ = false;
  bool got_interrupt_ = false;
};

}  // namespace

Result<int> supervise(Launch launch, ProxyLink to_shared_proxy) {
  auto violations_file = open_violations_file(launch);  // A named pipe waits for its reader, and Ctrl-C still works.
  if (!violations_file) return failure_of(violations_file);
  auto published = open_published_ports(launch.plan.network.published);
  if (!published) return failure_of(published);
  sigset_t callers_mask;
  auto signals = take_over_signals(callers_mask);
  if (!signals) return failure_of(signals);
  if (launch.control_fd) refuse_to_stop();
  Scribe errors(STDERR_FILENO);
  auto ending = Supervisor(launch, std::move(*signals), errors, std::move(*violations_file), std::move(*published))
                    .run(std::move(to_shared_proxy), callers_mask);
  if (!ending) return failure_of(ending);
  if (ending->interrupted) {  // A shell abandons its script only if its child died of the interrupt.
    const sigset_t interrupt = signal_set({SIGINT});
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  }
  return ending->status;
}

}  // namespace srt::launcher
