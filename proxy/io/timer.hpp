#pragma once

#include "proxy/io/event.hpp"
#include "proxy/io/loop.hpp"

namespace srt {

// An event that is notified when the time is up.
class Timer : public Event, TimerHeap::Entry {
 public:
  explicit Timer(Loop& loop) : loop_(loop) {}
  Timer(Loop& loop, Duration timeout) : loop_(loop) { start(timeout); }
  ~Timer() {
    if (listed()) loop_.timers().remove(*this);
  }

  // Replaces any earlier timeout. Putting one off is nearly free, so do it on every sign of life.
  void start(Duration timeout);
  [[nodiscard]] bool expired() const { return expired_; }

 private:
  friend class Loop;

  void on_due();

  bool expired_ = false;
  Loop& loop_;
  Duration deadline_{};
};

Task<> sleep_for(Loop& loop, Duration duration);

template <class T>
Task<T> after(Loop& loop, Duration duration, T value) {
  co_await sleep_for(loop, duration);
  co_return value;
}

}  // namespace srt
