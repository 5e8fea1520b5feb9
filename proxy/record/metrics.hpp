#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "proxy/record/workload_metrics.hpp"
#include "proxy/upstream/meter.hpp"

namespace srt {

// No label can take a client's text, and no request pays for a lookup. Safe to use from any thread.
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
    missing_secrets,
    lookups_shed,
    decider_failures,
    upgrades_succeeded,
    upgrades_failed,
  };
  enum class Gauge : std::uint8_t {
    connections_open,
    connections_limit,
    attachments_open,
    settings_loaded_at,
    last_reload_succeeded,
    workloads_in_file,
    workloads_from_api,
    deciders_down,
  };
  enum class Histogram : std::uint8_t { decider, dns, dial, request };

  explicit Metrics(std::size_t workers = 1);
  ~Metrics() override;

  void add(Counter counter, std::size_t amount = 1);
  void add(Gauge gauge, double amount);
  void set(Gauge gauge, double value);
  void observe(Histogram histogram, std::chrono::nanoseconds time);

  void count_lookup(Source source) override {
    static_assert(static_cast<Counter>(Source::query) == Counter::lookups_queried);
    add(static_cast<Counter>(source));
  }
  void time_query(std::chrono::nanoseconds time) override { observe(Histogram::dns, time); }
  void count_dial(std::chrono::nanoseconds time) override;

  // Of a group, or of the clients that have no workload.
  [[nodiscard]] WorkloadMetrics& of(const Workload* workload) { return by_workload_->of(workload); }

  // Gives the Prometheus text format. It takes long with many workloads, so it owns all that it uses.
  [[nodiscard]] std::move_only_function<std::string()> renderer(std::map<std::string, std::time_t> authorities) const;

 private:
  struct Figures;

  std::shared_ptr<Figures> figures_;
  std::shared_ptr<WorkloadSeries> by_workload_;
};

}  // namespace srt
