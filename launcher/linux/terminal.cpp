#include "launcher/linux/terminal.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/linux/process.hpp"

namespace srt::launcher {

Terminal::Terminal(bool may_stop) : may_stop_(may_stop), fd_(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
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

void Terminal::pass_on_continue(int channel) {
  signalfd_siginfo signal;
  if (read(continues_.get(), &signal, sizeof signal) > 0) continue_command(channel);
}

void Terminal::continue_command(int channel) {
  constexpr char number = SIGCONT;
  if (send(channel, &number, 1, MSG_DONTWAIT) == 1) ++unconfirmed_;
}

void Terminal::command_stopped(int channel) {
  pass_on_continue(channel);  // After Ctrl-Z we have been stopped already, and continued.
  if (unconfirmed_ != 0) return;
  if (may_stop_) {
    raise(SIGTSTP);
  } else if (tcgetpgrp(fd_.get()) == getpgrp()) {
    continue_command(channel);  // The caller's shell would wait for ever.
  }
}

}  // namespace srt::launcher
