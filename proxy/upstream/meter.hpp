#pragma once

#include <chrono>
#include <cstdint>

#include "policy/ip_address.hpp"
#include "proxy/io/stopwatch.hpp"

namespace srt {

// What one request or tunnel has spent on reaching its origin.
struct DialTimes {
  TimeSpent dns, dial, tls;
  std::optional<Endpoint> last_address;  // For the record of a failure.
};

// Hears of what belongs to no single request.
class UpstreamMeter {
 public:
  enum class Source : std::uint8_t { hosts, cache, merged, query };

  virtual ~UpstreamMeter() = default;
  virtual void count_lookup(Source source) = 0;
  virtual void time_query(std::chrono::nanoseconds time) = 0;
  virtual void count_dial(std::chrono::nanoseconds time) = 0;  // Of one that succeeded, with its lookup.
};

}  // namespace srt
