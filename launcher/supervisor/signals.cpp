#include "launcher/supervisor/signals.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include "launcher/linux/process.hpp"

namespace srt::launcher {

Result<> CallersSignals::take_over(bool may_stop) {
  const sigset_t passed_on = signal_set({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2});
  sigset_t blocked = passed_on;
  for (const int signal : {SIGCHLD, SIGPIPE, SIGTTOU}) sigaddset(&blocked, signal);
  if (!may_stop) {
    for (const int signal : {SIGTSTP, SIGTTIN}) sigaddset(&blocked, signal);
  }
  std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, exit statuses would be thrown away.
  sigprocmask(SIG_BLOCK, &blocked, &callers_mask_);
  fd_.reset(signalfd(-1, &passed_on, SFD_CLOEXEC));
  if (!fd_) return fail_errno("cannot watch for signals");
  return {};
}

std::optional<int> CallersSignals::take() {
  signalfd_siginfo signal;
  if (read(fd_.get(), &signal, sizeof signal) <= 0) return std::nullopt;
  got_any_ = true;
  got_interrupt_ |= signal.ssi_signo == SIGINT;
  return static_cast<int>(signal.ssi_signo);
}

void die_of_interrupt() {
  const sigset_t interrupt = signal_set({SIGINT});
  raise(SIGINT);
  sigprocmask(SIG_UNBLOCK, &interrupt, nullptr);
}

}  // namespace srt::launcher
