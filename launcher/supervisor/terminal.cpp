#include "launcher/supervisor/terminal.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "launcher/linux/process.hpp"

namespace srt::launcher {

Terminal::Terminal(const InitChannel& init, bool may_stop)
    : init_(init), may_stop_(may_stop), fd_(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
  if (!fd_) return;
  was_ours_ = tcgetpgrp(fd_.get()) == getpgrp();
  const sigset_t resume = signal_set({SIGCONT});
  sigprocmask(SIG_BLOCK, &resume, nullptr);
  continues_ = Fd(signalfd(-1, &resume, SFD_CLOEXEC | SFD_NONBLOCK));
}

// A shell in the sandbox takes the foreground, and cannot name our process group to give it back.
Terminal::~Terminal() {
  if (was_ours_ && kill(-tcgetpgrp(fd_.get()), 0) != 0 && errno == ESRCH) tcsetpgrp(fd_.get(), getpgrp());
}

void Terminal::pass_on_continue() {
  signalfd_siginfo signal;
  if (read(continues_.get(), &signal, sizeof signal) > 0) continue_command();
}

// An init that has gone never confirms, and rightly so: every stop that it reported is over.
void Terminal::continue_command() {
  if (init_.signal_command(SIGCONT) || errno != EAGAIN) ++unconfirmed_;
}

void Terminal::command_stopped() {
  pass_on_continue();  // After Ctrl-Z we have been stopped already, and continued.
  if (unconfirmed_ != 0) return;
  if (may_stop_) {
    raise(SIGTSTP);
  } else if (tcgetpgrp(fd_.get()) == getpgrp()) {
    continue_command();  // The caller's shell would wait for ever.
  }
}

}  // namespace srt::launcher
