#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace srt {

using WallTime = std::chrono::sys_time<std::chrono::milliseconds>;

inline WallTime wall_time() { return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()); }

class Stopwatch {
 public:
  [[nodiscard]] std::chrono::nanoseconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// On one step, which may be taken several times. It counts up to 71 minutes.
struct TimeSpent {
  std::uint32_t microseconds = 0;  // Only if the step was never taken.

  void add(std::chrono::nanoseconds time) {
    microseconds =
        static_cast<std::uint32_t>(std::clamp<std::int64_t>(microseconds + time.count() / 1000, 1, UINT32_MAX));
  }
};

// Charges its lifetime to a step, so the time counts even if the step is cancelled.
class Timing {
 public:
  explicit Timing(TimeSpent& step) : step_(step) {}
  Timing(const Timing&) = delete;
  Timing& operator=(const Timing&) = delete;
  ~Timing() { step_.add(stopwatch_.elapsed()); }

 private:
  TimeSpent& step_;
  Stopwatch stopwatch_;
};

}  // namespace srt
