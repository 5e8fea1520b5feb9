#include "proxy/tenancy/budget.hpp"

#include <algorithm>
#include <utility>

#include "base/format.hpp"

namespace srt {
namespace {

constexpr Duration slice_time = 50ms;  // A flow that was silent may send this much at once.

}  // namespace

OrRefusal<> Budget::spend(const WorkloadLimits& limits, Duration now, std::uint64_t bytes,
                          std::optional<std::uint64_t> more) {
  const std::lock_guard lock(mutex_);
  if (now >= std::min(period_end_, period_start_ + limits.upload_period)) uploaded_ = 0;
  const std::uint64_t left = limits.upload_bytes - std::min(uploaded_, limits.upload_bytes);
  if (uploaded_ == 0) period_start_ = now;
  period_end_ = period_start_ + limits.upload_period;  // The limits may have changed.
  if (bytes <= left && more.value_or(0) <= left - bytes) {
    uploaded_ += bytes;
    return {};
  }
  if (!more) uploaded_ += left;  // Something is cut, and whatever follows should be told why.
  return refuse(Cause::upload_limit,
                fmt::format("this workload may upload only {} more bytes in the next {} s", more ? left : 0,
                            (period_end_ - now + 999ms) / 1s),
                "limits.uploadBytes");
}

std::size_t Budget::slice_under(const WorkloadLimits& limits) {
  return std::max<std::size_t>(limits.bytes_per_second / (1s / slice_time), 1);
}

Duration Budget::book(const WorkloadLimits& limits, Duration now, Direction direction, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  std::chrono::nanoseconds& until = booked_until_[std::to_underlying(direction)];
  until = std::max<std::chrono::nanoseconds>(until, now - slice_time) +
          std::chrono::nanoseconds(bytes * 1'000'000'000 / limits.bytes_per_second);
  return std::max(std::chrono::floor<Duration>(until - now), 0ms);
}

bool Budget::is_whole(Duration now) {
  const std::lock_guard lock(mutex_);
  return (uploaded_ == 0 || now >= period_end_) && std::ranges::max(booked_until_) <= now;
}

}  // namespace srt
