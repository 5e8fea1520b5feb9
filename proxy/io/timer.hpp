#pragma once

#include "proxy/io/event.hpp"
#include "proxy/io/loop.hpp"

struct uv_timer_s;

namespace srt {

// An event that is notified when the time is up.
class Timer : public Event {
 public:
  explicit Timer(Loop& loop) : loop_(loop) {}
  Timer(Loop& loop, Duration timeout) : loop_(loop) { start(timeout); }
  ~Timer();

  // Replaces any earlier timeout. Putting one off is nearly free, so do it on every sign of life.
  void start(Duration timeout);
  [[nodiscard]] bool expired() const { return expired_; }

 private:
  void arm();

  Loop& loop_;
  uv_timer_s* handle_ = nullptr;  // Owned; made on first use.
  Duration deadline_{};
  Duration armed_for_ = Duration::max();
  bool expired_ = false;
};

Task<> sleep_for(Loop& loop, Duration duration);

}  // namespace srt
