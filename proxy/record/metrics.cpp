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
};

constexpr auto counter_series = [] {
  constexpr const char* lookups = "Names resolved, by where the answer came from.";
  constexpr const char* origins = "Connections to origins taken into use.";
  constexpr const char* verdicts = "Verdicts that came in time.";
  constexpr const char* reloads = "Times that the settings were read again.";
  return std::to_array<Series>({
      {"dns_lookups", lookups, "source", "hosts"},
      {"dns_lookups", lookups, "source", "cache"},
      {"dns_lookups", lookups, "source", "merged"},
      {"dns_lookups", lookups, "source", "query"},
      {"connections", "Client connections accepted."},
      {"connections_shed", "Client connections turned away for lack of room."},
      {"connections_revoked", "Connections cut because a reload refuses them."},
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
  });
}();

constexpr auto gauge_series = std::to_array<Series>({
    {"connections_open", "Client connections open now."},
    {"connections_limit", "Client connections that may be open at once."},
    {"attachments_open", "Launchers attached now."},
    {"settings_loaded_timestamp_seconds", "When the settings in force were read."},
    {"last_reload_successful", "0 if the settings file was refused."},
});

constexpr auto histogram_series = std::to_array<Series>({
    {"decider_duration_seconds", "Time from a question to its verdict."},
    {"dns_duration_seconds", "Time that DNS servers took to answer for a name."},
    {"dial_duration_seconds", "Time to resolve a destination and connect to it."},
    {"request_duration_seconds", "Time from a request's head to the end of its answer."},
});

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

std::string_view name_of(Protocol protocol) {
  constexpr std::array names{"http", "connect", "socks", "transparent", "local_port", "published_port", "hand_over"};
  return names[std::to_underlying(protocol)];
}

Metrics::Metrics() : registry_(std::make_unique<prometheus::Registry>()), unmatched_(&for_workload("")) {
  const std::vector<double> buckets = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30};
  for (const auto& [name, help, label, value] : counter_series) {
    counters_.push_back(&counters(*registry_, name, help)
                             .Add(label != nullptr ? prometheus::Labels{{label, value}} : prometheus::Labels()));
  }
  for (const Series& each : gauge_series) gauges_.push_back(&gauges(*registry_, each.name, each.help).Add({}));
  for (const Series& each : histogram_series) {
    histograms_.push_back(&family(prometheus::BuildHistogram(), *registry_, each.name, each.help).Add({}, buckets));
  }
  gauges(*registry_, "build_info", "1, with the version as a label.").Add({{"version", std::string(version)}}).Set(1);
  set(Gauge::last_reload_succeeded, 1);
}

Metrics::~Metrics() = default;

void Metrics::add(Counter counter, std::size_t amount) {
  counters_[std::to_underlying(counter)]->Increment(static_cast<double>(amount));
}
void Metrics::add(Gauge gauge, double amount) {
  prometheus::Gauge& series = *gauges_[std::to_underlying(gauge)];
  amount < 0 ? series.Decrement(-amount) : series.Increment(amount);
}
void Metrics::set(Gauge gauge, double value) { gauges_[std::to_underlying(gauge)]->Set(value); }

void Metrics::observe(Histogram histogram, std::chrono::nanoseconds time) {
  histograms_[std::to_underlying(histogram)]->Observe(std::chrono::duration<double>(time).count());
}

void Metrics::count_dial(std::chrono::nanoseconds time) {
  add(Counter::origins_new);
  observe(Histogram::dial, time);
}

const WorkloadMetrics& Metrics::for_workload(const std::string& name) {
  const auto [found, is_new] = workloads_.try_emplace(name);
  WorkloadMetrics& series = found->second;
  if (!is_new) return series;
  if (!name.empty()) {
    auto& bytes = counters(*registry_, "bytes", "Bytes of tunnels and of bodies relayed.");
    series.bytes_ = {&bytes.Add({{"workload", name}, {"direction", "to_origin"}}),
                     &bytes.Add({{"workload", name}, {"direction", "to_client"}})};
    series.connections_open_ =
        &gauges(*registry_, "workload_connections_open", "A workload's connections now.").Add({{"workload", name}});
    series.connections_limit_ =
        &gauges(*registry_, "workload_connections_limit", "The most that it may have.").Add({{"workload", name}});
  }
  auto& decisions = counters(*registry_, "decisions", "Requests and tunnels judged.");
  auto& failures = counters(*registry_, "upstream_failures", "Admitted requests and tunnels that failed.");
  for (const Protocol protocol : {Protocol::http, Protocol::connect, Protocol::socks, Protocol::transparent}) {
    const auto decided = [&](const std::string& outcome, const std::string& reason) {
      return &decisions.Add(
          {{"workload", name}, {"protocol", std::string(name_of(protocol))}, {"outcome", outcome}, {"reason", reason}});
    };
    WorkloadMetrics::Decisions& row = series.decisions_[std::to_underlying(protocol)];
    row = {decided("allow", "allow_list"), decided("report", "not_listed")};
    for (std::size_t index = 0; index < cause_count; ++index) {
      const CauseInfo& info = info_of(static_cast<Cause>(index));
      const std::string label(info.label);
      if (info.ending == Ending::denied || info.ending == Ending::cancelled)
        row.refused[index] = decided("deny", label);
      if (info.ending == Ending::failed && info.side == CauseInfo::Side::upstream)
        row.refused[index] = &failures.Add({{"workload", name}, {"stage", label}});
    }
  }
  return series;
}

void Metrics::set_ca_expiries(const std::map<std::string, double>& by_workload) {
  auto& expiries = gauges(*registry_, "ca_expiry_timestamp_seconds", "When a workload's CA expires.");
  for (prometheus::Gauge* old : std::exchange(ca_expiries_, {})) expiries.Remove(old);
  for (const auto& [name, expiry] : by_workload)
    ca_expiries_.emplace_back(&expiries.Add({{"workload", name}}))->Set(expiry);
}

std::string Metrics::render() const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_->Collect()) + serializer.Serialize(collect_process_metrics());
}

void WorkloadMetrics::count_admission(Protocol protocol, bool only_reported) const {
  const Decisions& row = decisions_[std::to_underlying(protocol)];
  (only_reported ? row.reported : row.admitted)->Increment();
}

void WorkloadMetrics::count_refusal(Protocol protocol, Cause cause) const {
  const Decisions& row = decisions_[std::to_underlying(is_judged(protocol) ? protocol : Protocol::transparent)];
  if (prometheus::Counter* counter = row.refused[std::to_underlying(cause)]) counter->Increment();
}

void WorkloadMetrics::count_bytes(Direction direction, std::size_t bytes) const {
  if (prometheus::Counter* counter = bytes_[std::to_underlying(direction)])
    counter->Increment(static_cast<double>(bytes));
}

void WorkloadMetrics::set_connections(std::size_t open, std::size_t limit) const {
  connections_open_->Set(static_cast<double>(open));
  connections_limit_->Set(static_cast<double>(limit));
}

}  // namespace srt
