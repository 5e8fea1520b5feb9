#include "proxy/record/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <utility>

#include "base/version.hpp"
#include "proxy/record/process_metrics.hpp"

namespace srt {
namespace {

struct Series {
  const char* name;
  const char* help;
  const char* label = nullptr;
  const char* value = nullptr;

  [[nodiscard]] prometheus::Labels labels() const {
    return label != nullptr ? prometheus::Labels{{label, value}} : prometheus::Labels();
  }
};

constexpr auto counter_series = [] {
  constexpr const char* lookups = "Names resolved, by where the answer came from.";
  constexpr const char* origins = "Connections to origins taken into use.";
  constexpr const char* verdicts = "Verdicts that came in time.";
  constexpr const char* reloads = "Times that the settings were read again.";
  constexpr const char* upgrades = "Attempts to hand over to a new process.";
  return std::to_array<Series>({
      {"dns_lookups", lookups, "source", "hosts"},
      {"dns_lookups", lookups, "source", "cache"},
      {"dns_lookups", lookups, "source", "merged"},
      {"dns_lookups", lookups, "source", "query"},
      {"connections", "Client connections accepted."},
      {"connections_shed", "Client connections turned away for lack of room."},
      {"connections_revoked", "Connections cut because their permission has gone."},
      {"attachments_refused", "Launchers turned away or cut off."},
      {"upstream_connections", origins, "kind", "new"},
      {"upstream_connections", origins, "kind", "reused"},
      {"spliced_bytes", "Bytes relayed without being copied."},
      {"client_handshake_failures", "Clients whose TLS could not be terminated."},
      {"decider_verdicts", verdicts, "action", "allow"},
      {"decider_verdicts", verdicts, "action", "deny"},
      {"decider_verdicts", verdicts, "action", "need_body"},
      {"decider_timeouts", "Verdicts that did not come in time."},
      {"reloads", reloads, "result", "success"},
      {"reloads", reloads, "result", "failure"},
      {"audit_lines_lost", "Lines that did not reach the audit log."},
      {"missing_secrets", "Requests refused because a secret could not be read."},
      {"lookups_shed", "Lookups at the gateway that got no answer because their workload made too many."},
      {"decider_failures", "Times that a decider of the settings was lost or could not be reached."},
      {"upgrades", upgrades, "result", "success"},
      {"upgrades", upgrades, "result", "failure"},
  });
}();

constexpr auto gauge_series = std::to_array<Series>({
    {"connections_open", "Client connections open now."},
    {"connections_limit", "Client connections that may be open at once."},
    {"attachments_open", "Launchers attached now."},
    {"settings_loaded_timestamp_seconds", "When the settings in force were read."},
    {"last_reload_successful", "0 if the settings file was refused."},
    {"workloads", "Workloads, by where they come from.", "source", "file"},
    {"workloads", "Workloads, by where they come from.", "source", "api"},
    {"deciders_down", "Deciders of the settings that are not running now."},
});

constexpr auto histogram_series = std::to_array<Series>({
    {"decider_duration_seconds", "Time from a question to its verdict."},
    {"dns_duration_seconds", "Time that DNS servers took to answer for a name."},
    {"dial_duration_seconds", "Time to resolve a destination and connect to it."},
    {"request_duration_seconds", "Time from a request's head to the end of its answer."},
});

constexpr std::array bucket_bounds{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0};
constexpr std::size_t tallies_of_histogram = bucket_bounds.size() + 2;  // One for what is beyond, and the microseconds.

// The registry gives the same family for the same name.
auto& family(auto builder, prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return builder.Name("srt_proxy_" + name).Help(help).Register(registry);
}

auto& counters(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return family(prometheus::BuildCounter(), registry, name + "_total", help);
}

auto& gauges(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return family(prometheus::BuildGauge(), registry, name, help);
}

}  // namespace

// The library's own series would have all workers write to one place, so it sees these only when they are read.
struct Metrics::Figures {
  explicit Figures(std::size_t workers) : counts(workers), times(workers) {}

  [[nodiscard]] std::vector<prometheus::MetricFamily> collect() const {
    prometheus::Registry registry;
    for (std::size_t index = 0; const Series& each : counter_series)
      counters(registry, each.name, each.help).Add(each.labels()).Increment(static_cast<double>(counts[index++]));
    for (std::size_t index = 0; const Series& each : gauge_series)
      gauges(registry, each.name, each.help).Add(each.labels()).Set(levels[index++]);
    for (std::size_t index = 0; const Series& each : histogram_series) {
      std::vector<double> buckets(bucket_bounds.size() + 1);
      for (double& bucket : buckets) bucket = static_cast<double>(times[index++]);
      family(prometheus::BuildHistogram(), registry, each.name, each.help)
          .Add({}, std::vector(bucket_bounds.begin(), bucket_bounds.end()))
          .ObserveMultiple(buckets, static_cast<double>(times[index++]) / 1e6);
    }
    gauges(registry, "build_info", "1, with the version as a label.").Add({{"version", std::string(version)}}).Set(1);
    return registry.Collect();
  }

  Tallies<counter_series.size()> counts;
  Tallies<histogram_series.size() * tallies_of_histogram> times;
  std::array<std::atomic<double>, gauge_series.size()> levels{};
};

Metrics::Metrics(std::size_t workers)
    : figures_(std::make_shared<Figures>(workers)), by_workload_(std::make_shared<WorkloadSeries>(workers)) {
  set(Gauge::last_reload_succeeded, 1);
}

Metrics::~Metrics() = default;

void Metrics::add(Counter counter, std::size_t amount) { figures_->counts.add(std::to_underlying(counter), amount); }
void Metrics::add(Gauge gauge, double amount) { figures_->levels[std::to_underlying(gauge)] += amount; }
void Metrics::set(Gauge gauge, double value) { figures_->levels[std::to_underlying(gauge)] = value; }

void Metrics::observe(Histogram histogram, std::chrono::nanoseconds time) {
  const double seconds = std::chrono::duration<double>(time).count();
  const std::size_t first = std::to_underlying(histogram) * tallies_of_histogram;
  figures_->times.add(first + (std::ranges::lower_bound(bucket_bounds, seconds) - bucket_bounds.begin()), 1);
  figures_->times.add(first + tallies_of_histogram - 1, std::chrono::round<std::chrono::microseconds>(time).count());
}

void Metrics::count_dial(std::chrono::nanoseconds time) {
  add(Counter::origins_new);
  observe(Histogram::dial, time);
}

std::move_only_function<std::string()> Metrics::renderer(std::map<std::string, std::time_t> authorities) const {
  return [figures = figures_, by_workload = by_workload_, authorities = std::move(authorities)] {
    const prometheus::TextSerializer serializer;
    return by_workload->render(authorities) + serializer.Serialize(figures->collect()) +
           serializer.Serialize(collect_process_metrics());
  };
}

}  // namespace srt
