#include "proxy/io/timer.hpp"

#include "proxy/io/handle.hpp"

namespace srt {

Timer::~Timer() {
  if (handle_ != nullptr) CloseHandle{}(handle_);
}

void Timer::start(Duration timeout) {
  expired_ = false;
  deadline_ = loop_.now() + timeout;
  if (deadline_ < armed_for_) arm();
}

void Timer::arm() {
  const auto on_time = [](uv_timer_t* handle) {
    auto& timer = owner_of<Timer>(handle);
    if (timer.deadline_ > timer.loop_.now()) return timer.arm();
    timer.armed_for_ = Duration::max();
    timer.expired_ = true;
    timer.notify();
  };
  if (handle_ == nullptr) handle_ = make_handle(uv_timer_init, loop_.uv(), this).release();
  armed_for_ = deadline_;
  uv_timer_start(handle_, on_time, (deadline_ - loop_.now()).count(), 0);
}

Task<> sleep_for(Loop& loop, Duration duration) {
  Timer timer(loop, duration);
  co_await next(timer);
}

}  // namespace srt
