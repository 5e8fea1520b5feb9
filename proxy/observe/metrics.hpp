#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

#include <array>
#include <chrono>
#include <map>
#include <memory>
#include <string>

#include "policy/decision.hpp"

namespace prometheus {
class Registry;
}

namespace srt {

enum class Protocol : std::uint8_t { http, connect, socks, transparent };
inline constexpr std::size_t protocol_count = 4;
[[nodiscard]] std::string_view name_of(Protocol protocol);

// The series that carry one workload's name.
class WorkloadMetrics {
 public:
  void count_admission(Protocol protocol, bool only_reported) const;
  void count_refusal(Protocol protocol, Cause cause) const;

  prometheus::Counter* bytes_to_origin = nullptr;
  prometheus::Counter* bytes_to_client = nullptr;
  prometheus::Gauge* connections_open = nullptr;
  prometheus::Gauge* connections_limit = nullptr;

 private:
  friend class Metrics;

  struct Decisions {
    prometheus::Counter* admitted;
    prometheus::Counter* reported;
    std::array<prometheus::Counter*, cause_count> refused;
  };

  std::array<Decisions, protocol_count> decisions_{};  // By protocol.
};

// Every series exists before it is needed, so no label can take a client's text and no request pays for a lookup. Safe
// to use from any thread.
class Metrics {
  std::unique_ptr<prometheus::Registry> registry_;

 public:
  Metrics();
  ~Metrics();

  [[nodiscard]] WorkloadMetrics for_workload(const std::string& name);
  [[nodiscard]] const WorkloadMetrics& unmatched() const { return unmatched_; }  // For clients that have none.

  // These two are for the main loop alone.
  void set_ca_expiries(const std::map<std::string, double>& by_workload);
  void count_reload(bool succeeded);

  // In the Prometheus text format, with the process's own figures.
  [[nodiscard]] std::string render() const;

  prometheus::Counter* connections;
  prometheus::Counter* connections_shed;
  prometheus::Counter* connections_revoked;
  prometheus::Gauge* connections_open;
  prometheus::Gauge* connections_limit;
  prometheus::Gauge* attachments_open;
  prometheus::Counter* attachments_refused;
  prometheus::Counter* origins_new;
  prometheus::Counter* origins_reused;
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
  prometheus::Gauge* settings_loaded_at;
  prometheus::Counter* audit_lines_lost;

 private:
  struct Families;

  void add_traffic_series();
  void add_service_series();

  std::unique_ptr<Families> families_;
  WorkloadMetrics unmatched_;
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
