#include "launcher/linux/terminal.hpp"

#include <fcntl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launcher/linux/process.hpp"

namespace srt::launcher {

Terminal::Terminal() : fd_(open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC)) {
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
  constexpr char number = SIGCONT;
  if (read(continues_.get(), &signal, sizeof signal) > 0 && send(channel, &number, 1, MSG_DONTWAIT) == 1) {
    ++unconfirmed_;
  }
}

void Terminal::command_stopped(int channel) {
  pass_on_continue(channel);  // After Ctrl-Z we have been stopped already, and continued.
  if (unconfirmed_ == 0) raise(SIGTSTP);
}

}  // namespace srt::launcher
