#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>

#include "policy/decision.hpp"

namespace prometheus {
class Registry;
}

namespace srt {

enum class Protocol : std::uint8_t { http, connect, socks };
[[nodiscard]] std::string_view name_of(Protocol protocol);

// Every series exists from the start, so no label can take a client's text and no request pays for a lookup. Safe to
// use from any thread.
class Metrics {
  std::unique_ptr<prometheus::Registry> registry_;

 public:
  Metrics();
  ~Metrics();

  void count_admission(Protocol protocol);
  void count_refusal(Protocol protocol, Cause cause);

  // In the Prometheus text format, with the process's own figures.
  [[nodiscard]] std::string render() const;

  prometheus::Counter* connections;
  prometheus::Counter* connections_shed;
  prometheus::Gauge* connections_open;
  prometheus::Gauge* connections_limit;
  prometheus::Counter* origins_new;
  prometheus::Counter* origins_reused;
  prometheus::Counter* bytes_to_origin;
  prometheus::Counter* bytes_to_client;
  prometheus::Counter* bytes_spliced;
  prometheus::Counter* lookups_from_hosts;
  prometheus::Counter* lookups_from_cache;
  prometheus::Counter* lookups_merged;
  prometheus::Counter* lookups_queried;
  prometheus::Counter* client_handshake_failures;
  prometheus::Counter* decider_allows;
  prometheus::Counter* decider_denies;
  prometheus::Counter* decider_body_requests;
  prometheus::Counter* decider_timeouts;
  prometheus::Histogram* decider_duration;
  prometheus::Histogram* dns_duration;
  prometheus::Histogram* dial_duration;
  prometheus::Histogram* request_duration;

 private:
  struct Decisions {
    prometheus::Counter* admitted;
    std::array<prometheus::Counter*, cause_count> refused;
  };

  void add_decisions();

  std::array<Decisions, 3> decisions_{};  // By protocol.
};

inline void count_bytes(prometheus::Counter* counter, std::size_t bytes) {
  counter->Increment(static_cast<double>(bytes));
}

class Stopwatch {
 public:
  void report_to(prometheus::Histogram* histogram) const {
    histogram->Observe(std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count());
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace srt
