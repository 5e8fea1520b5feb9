#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "policy/causes.hpp"
#include "proxy/upstream/meter.hpp"

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
class Registry;
}  // namespace prometheus

namespace srt {

// The last three meet no gate.
enum class Protocol : std::uint8_t { http, connect, socks, transparent, local_port, published_port, hand_over };
enum class Direction : std::uint8_t { to_origin, to_client };

[[nodiscard]] std::string_view name_of(Protocol protocol);
[[nodiscard]] constexpr bool is_judged(Protocol protocol) { return protocol < Protocol::local_port; }

// The series that carry one workload's name.
class WorkloadMetrics {
 public:
  void count_admission(Protocol protocol, bool only_reported) const;
  void count_refusal(Protocol protocol, Cause cause) const;
  void count_bytes(Direction direction, std::size_t bytes) const;
  void set_connections(std::size_t open, std::size_t limit) const;

 private:
  friend class Metrics;
  struct Decisions {
    prometheus::Counter* admitted;
    prometheus::Counter* reported;
    std::array<prometheus::Counter*, cause_count> refused;  // Null for a cause that is not counted.
  };

  std::array<Decisions, 4> decisions_{};  // By protocol.
  std::array<prometheus::Counter*, 2> bytes_{};
  prometheus::Gauge* connections_open_ = nullptr;
  prometheus::Gauge* connections_limit_ = nullptr;
};

// Every series exists before it is needed, so no label can take a client's text and no request pays for a lookup. Safe
// to use from any thread, except as noted.
class Metrics final : public UpstreamMeter {
 public:
  // In the order of the tables in metrics.cpp.
  enum class Counter : std::uint8_t {
    lookups_from_hosts,
    lookups_from_cache,
    lookups_merged,
    lookups_queried,
    connections,
    connections_shed,
    connections_revoked,
    attachments_refused,
    origins_new,
    origins_reused,
    bytes_spliced,
    client_handshake_failures,
    decider_allows,
    decider_denies,
    decider_body_requests,
    decider_timeouts,
    reloads_succeeded,
    reloads_failed,
    audit_lines_lost,
  };
  enum class Gauge : std::uint8_t {
    connections_open,
    connections_limit,
    attachments_open,
    settings_loaded_at,
    last_reload_succeeded
  };
  enum class Histogram : std::uint8_t { decider, dns, dial, request };

  Metrics();
  ~Metrics() override;

  void add(Counter counter, std::size_t amount = 1);
  void add(Gauge gauge, double amount);
  void set(Gauge gauge, double value);
  void observe(Histogram histogram, std::chrono::nanoseconds time);

  void count_lookup(Source source) override { add(static_cast<Counter>(source)); }
  void time_query(std::chrono::nanoseconds time) override { observe(Histogram::dns, time); }
  void count_dial(std::chrono::nanoseconds time) override;

  [[nodiscard]] const WorkloadMetrics& unmatched() const { return *unmatched_; }  // For clients that have no workload.
  // These two are for the main loop alone.
  [[nodiscard]] const WorkloadMetrics& for_workload(const std::string& name);
  void set_ca_expiries(const std::map<std::string, double>& by_workload);

  // In the Prometheus text format, with the process's own figures.
  [[nodiscard]] std::string render() const;

 private:
  std::unique_ptr<prometheus::Registry> registry_;
  std::vector<prometheus::Counter*> counters_;
  std::vector<prometheus::Gauge*> gauges_, ca_expiries_;
  std::vector<prometheus::Histogram*> histograms_;
  std::map<std::string, WorkloadMetrics> workloads_;
  const WorkloadMetrics* unmatched_;
};

}  // namespace srt
