#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

namespace srt {

// Admits so many things a second, and up to a second's worth at once. Safe to use from any thread.
class RateLimit {
 public:
  [[nodiscard]] bool admit(std::chrono::nanoseconds now, std::size_t per_second) {
    constexpr std::chrono::nanoseconds second = std::chrono::seconds(1);
    for (auto paid = paid_until_.load(); true;) {
      const auto next = std::max(paid, now) + second / static_cast<long>(per_second);
      if (next > now + second) return false;
      if (paid_until_.compare_exchange_weak(paid, next)) return true;
    }
  }

 private:
  std::atomic<std::chrono::nanoseconds> paid_until_{};
};

}  // namespace srt
