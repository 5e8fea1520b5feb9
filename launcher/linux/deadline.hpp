#pragma once

#include <poll.h>

#include <chrono>
#include <optional>
#include <span>

namespace srt::launcher {

class Deadline {
 public:
  Deadline() = default;  // Never comes.
  explicit Deadline(std::chrono::milliseconds from_now) : end_(std::chrono::steady_clock::now() + from_now) {}

  [[nodiscard]] bool is_set() const { return end_.has_value(); }
  [[nodiscard]] bool has_passed() const { return end_ && std::chrono::steady_clock::now() >= *end_; }
  // False if the time ran out first.
  [[nodiscard]] bool poll(std::span<pollfd> watched) const;

 private:
  std::optional<std::chrono::steady_clock::time_point> end_;
};

}  // namespace srt::launcher
