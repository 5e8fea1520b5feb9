#include "proxy/io/timer.hpp"

namespace srt {

void Timer::start(Duration timeout) {
  expired_ = false;
  const Duration before = std::exchange(deadline_, loop_.now() + timeout);
  if (!listed() || deadline_ < before) loop_.timers().put(*this, deadline_);
}

void Timer::on_due() {
  if (deadline_ > loop_.now()) return loop_.timers().put(*this, deadline_);
  expired_ = true;
  notify();
}

Task<> sleep_for(Loop& loop, Duration duration) {
  Timer timer(loop, duration);
  co_await next(timer);
}

}  // namespace srt
