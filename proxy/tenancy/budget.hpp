#pragma once

#include <array>
#include <mutex>
#include <optional>

#include "policy/decision.hpp"
#include "proxy/io/limits.hpp"

namespace srt {

enum class Direction : std::uint8_t { to_origin, to_client };

// What a workload has sent lately, against its limits. Safe to use from any thread.
class Budget {
 public:
  // Takes `bytes` from the period's allowance, if it also has room for the `more` that are to follow. Without
  // `more`, they are part of something under way.
  [[nodiscard]] OrRefusal<> spend_upload(const WorkloadLimits& limits, Duration now, std::uint64_t bytes,
                                         std::optional<std::uint64_t> more = {}) {
    return limits.upload_bytes == 0 ? OrRefusal<>() : spend(limits, now, bytes, more);
  }

  // These two are for a workload with a limit on bandwidth. The first says how much to pass at a time. The second books
  // that much, and says how long it must wait for its turn.
  [[nodiscard]] static std::size_t slice_under(const WorkloadLimits& limits);
  [[nodiscard]] Duration book(const WorkloadLimits& limits, Duration now, Direction direction, std::size_t bytes);

  [[nodiscard]] bool is_whole(Duration now);

 private:
  [[nodiscard]] OrRefusal<> spend(const WorkloadLimits& limits, Duration now, std::uint64_t bytes,
                                  std::optional<std::uint64_t> more);

  std::mutex mutex_;
  Duration period_start_{};
  Duration period_end_{};
  std::uint64_t uploaded_ = 0;
  std::array<std::chrono::nanoseconds, 2> booked_until_{};  // By direction.
};

}  // namespace srt
