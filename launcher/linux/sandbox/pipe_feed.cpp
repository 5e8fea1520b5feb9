#include "launcher/linux/sandbox/pipe_feed.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/units.hpp"

namespace srt::launcher {

bool PipeFeed::take_over(int stream) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | (fcntl(stream, F_GETFL) & O_NONBLOCK)) != 0) return false;
  const Fd commands(ends[0]);
  ours_ = Fd(ends[1]);
  callers_ = Fd(fcntl(stream, F_DUPFD_CLOEXEC, 0));
  null_ = Fd(open("/dev/null", O_WRONLY | O_CLOEXEC));
  // With room for one buffer, the pipe is writable just when the command has read it all.
  if (!callers_ || !null_ || fcntl(ours_.get(), F_SETPIPE_SZ, 1) < 0 || dup2(commands.get(), stream) < 0) return false;
  attend();
  return true;
}

std::array<pollfd, 2> PipeFeed::interests() const {
  if (is_full_) return {{{ours_.get(), POLLOUT}, {-1}}};
  return {{{ours_.get(), 0}, {callers_.get(), POLLIN}}};
}

void PipeFeed::attend() {
  pollfd ours{ours_.get(), POLLOUT};
  is_full_ = poll(&ours, 1, 0) != 1;
  if (is_full_) return;
  if ((ours.revents & POLLERR) != 0) {
    finish();
    return;
  }
  consume(lent_);
  const ssize_t size = tee(callers_.get(), ours_.get(), mib, SPLICE_F_NONBLOCK);
  if (size > 0) {
    lent_ = size;
    is_full_ = true;
  } else if (size == 0 || errno != EAGAIN) {
    finish();
  }
}

void PipeFeed::consume(std::size_t size) {
  if (size > 0) splice(callers_.get(), nullptr, null_.get(), nullptr, size, SPLICE_F_NONBLOCK);
  lent_ = 0;
}

void PipeFeed::finish() {
  int unread = 0;
  if (lent_ > 0 && ioctl(ours_.get(), FIONREAD, &unread) == 0) consume(lent_ - std::min<std::size_t>(unread, lent_));
  callers_.reset();
  ours_.reset();
}

}  // namespace srt::launcher
