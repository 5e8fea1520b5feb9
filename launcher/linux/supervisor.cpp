#include "launcher/linux/supervisor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "launcher/linux/private_proxy.hpp"
#include "launcher/linux/sandbox.hpp"
#include "launcher/linux/stand_ins.hpp"
#include "launcher/linux/trust.hpp"
#include "launcher/report.hpp"
#include "policy/control.hpp"

namespace srt::launcher {
namespace {

constexpr int namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWNET;

struct Ending {
  int status;
  bool interrupted = false;  // The launcher got SIGINT, and the command died of it.
};

// The controlling terminal, if any. A shell in the sandbox takes the foreground, and cannot name our process group to
// give it back.
class Terminal {
 public:
  Terminal() : fd_(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)), was_ours_(fd_ && foreground() == getpgrp()) {}
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() {
    if (was_ours_ && kill(-foreground(), 0) != 0 && errno == ESRCH) tcsetpgrp(fd_.get(), getpgrp());
  }

  [[nodiscard]] bool exists() const { return static_cast<bool>(fd_); }

 private:
  [[nodiscard]] pid_t foreground() const { return tcgetpgrp(fd_.get()); }

  Fd fd_;
  bool was_ours_;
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

// So that the other end of a pipe notices when the command closes it.
void let_go_of_streams() {
  const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(null.get(), stream);
}

Ending watch(Child& init, int channel, int signals, PrivateProxy& proxy) {
  bool got_interrupt = false;
  for (;;) {
    std::array<pollfd, 5> ready{{{init.exit_fd(), POLLIN},
                                 {signals, POLLIN},
                                 {proxy.messages(), POLLIN},
                                 {proxy.listener(0), POLLIN},
                                 {proxy.listener(1), POLLIN}}};
    poll(ready.data(), ready.size(), -1);
    const auto& [ended, signalled, proxy_spoke, http, socks] = ready;
    if (signalfd_siginfo signal; signalled.revents != 0 && read(signals, &signal, sizeof signal) > 0) {
      got_interrupt |= signal.ssi_signo == SIGINT;
      const char number = static_cast<char>(signal.ssi_signo);
      send(channel, &number, 1, MSG_DONTWAIT);
    }
    if (ended.revents != 0) break;
    if (proxy_spoke.revents != 0) proxy.copy_messages();
    if (http.revents != 0 || socks.revents != 0) {
      if (const auto started = proxy.start(); !started) report(started.error().message);
    }
  }
  char fatal_signal = 0;
  recv(channel, &fatal_signal, 1, MSG_DONTWAIT);
  return {exit_status(init.wait()), got_interrupt && fatal_signal == SIGINT};
}

// Starts the proxy if it cannot wait for a connection. Returns the trust files, if there are to be any.
Result<std::vector<Fd>> prepare_proxy(PrivateProxy& proxy, const ProxyPlan& plan) {
  if (!plan.starts_at_once) return {};
  if (auto started = proxy.start(); !started) return failure_of(started);
  auto ready = proxy.await_ready();
  if (!ready) return failure_of(ready);
  if (!plan.termination) return {};
  return make_trust_files(plan, ready->ca_certificate);
}

Result<> let_init_proceed(int channel, const std::vector<Fd>& trust_files) {
  std::vector<int> numbers(trust_files.size());
  std::ranges::transform(trust_files, numbers.begin(), &Fd::get);
  return send_with_fds(channel, {&message_proceed, 1}, numbers);
}

Result<Ending> run_sandbox(Launch& launch) {
  const Plan& plan = launch.plan;
  const Terminal terminal;
  Sandbox sandbox{plan, launch.command, landlock_duties(plan), geteuid(), getegid()};
  sandbox.shares_process_group = terminal.exists() || sandbox.landlock.signals;
  if (!plan.unix_sockets.empty() && !plan.any_unix_socket && !sandbox.landlock.unix_sockets) {
    report_warning("allowUnixSockets has no effect: it needs Landlock ABI 9, and allowNestedUserNamespaces off");
  }
  auto signals = take_over_signals(sandbox.callers_signal_mask);
  if (!signals) return failure_of(signals);
  auto ends = make_channel();
  if (!ends) return failure_of(ends);
  const int channel = ends->first.get();

  StandIns stand_ins;  // Declared first, since it must outlast init.
  auto forked = Child::fork(namespaces);
  if (!forked) return fail("cannot create namespaces (are user namespaces allowed here?): {}", forked.error().message);
  if (!*forked) _exit(run_init(sandbox, ends->second.get()));
  Child& init = **forked;
  ends->second.reset();
  let_go_of_streams();
  if (auto placed = stand_ins.place(plan.files.stand_ins, init.exit_fd()); !placed) return failure_of(placed);

  std::vector<Fd> listeners;
  if (char message = 0; receive_with_fds(channel, {&message, 1}, listeners) == 0) {
    return Ending{exit_status(init.wait())};  // Init has said why.
  }
  if (listeners.size() != control::attached_listeners) return fail("cannot receive the sandbox's ports");
  PrivateProxy proxy(plan.proxy, std::move(launch.network_settings), launch.debug, std::move(listeners));
  auto trust_files = prepare_proxy(proxy, plan.proxy);
  if (!trust_files) return failure_of(trust_files);
  if (auto sent = let_init_proceed(channel, *trust_files); !sent) return failure_of(sent);
  trust_files->clear();
  return watch(init, channel, signals->get(), proxy);
}

}  // namespace

Result<int> supervise(Launch launch) {
  auto ending = run_sandbox(launch);
  if (!ending) return failure_of(ending);
  if (ending->interrupted) {  // A shell abandons its script only if its child died of the interrupt.
    const sigset_t interrupt = signal_set({SIGINT});
    raise(SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
  }
  return ending->status;
}

}  // namespace srt::launcher
