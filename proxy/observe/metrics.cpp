#include "proxy/observe/metrics.hpp"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "base/version.hpp"
#include "proxy/observe/process_metrics.hpp"

namespace srt {
namespace {

auto& family(auto builder, prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return builder.Name("srt_proxy_" + name).Help(help).Register(registry);
}

auto& counters(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return family(prometheus::BuildCounter(), registry, name + "_total", help);
}

auto& gauges(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return family(prometheus::BuildGauge(), registry, name, help);
}

prometheus::Gauge* gauge(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return &gauges(registry, name, help).Add({});
}

prometheus::Histogram* durations(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  const std::vector<double> buckets = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30};
  return &family(prometheus::BuildHistogram(), registry, name + "_duration_seconds", help).Add({}, buckets);
}

}  // namespace

std::string_view name_of(Protocol protocol) {
  constexpr std::array<std::string_view, protocol_count> names = {"http", "connect", "socks", "transparent"};
  return names[std::to_underlying(protocol)];
}

// Those that gain series after the start.
struct Metrics::Families {
  prometheus::Registry& all;
  prometheus::Family<prometheus::Counter>& decisions = counters(all, "decisions", "Requests and tunnels judged.");
  prometheus::Family<prometheus::Counter>& failures =
      counters(all, "upstream_failures", "Admitted requests and tunnels that failed.");
  prometheus::Family<prometheus::Counter>& bytes = counters(all, "bytes", "Bytes of tunnels and of bodies relayed.");
  prometheus::Family<prometheus::Counter>& reloads =
      counters(all, "reloads", "Times that the settings were read again.");
  prometheus::Family<prometheus::Gauge>& open =
      gauges(all, "workload_connections_open", "A workload's connections now.");
  prometheus::Family<prometheus::Gauge>& limit =
      gauges(all, "workload_connections_limit", "The most that it may have.");
  prometheus::Family<prometheus::Gauge>& ca_expiry =
      gauges(all, "ca_expiry_timestamp_seconds", "When a workload's CA expires.");
  prometheus::Gauge* last_reload_succeeded =
      gauge(all, "last_reload_successful", "0 if the settings file was refused.");
  std::vector<prometheus::Gauge*> ca_expiries;
};

Metrics::Metrics()
    : registry_(std::make_unique<prometheus::Registry>()), families_(std::make_unique<Families>(*registry_)) {
  add_traffic_series();
  add_service_series();
  unmatched_ = for_workload("");
}

Metrics::~Metrics() = default;

void Metrics::add_traffic_series() {
  auto& all = *registry_;
  connections = &counters(all, "connections", "Client connections accepted.").Add({});
  connections_shed = &counters(all, "connections_shed", "Client connections turned away for lack of room.").Add({});
  connections_open = gauge(all, "connections_open", "Client connections open now.");
  connections_limit = gauge(all, "connections_limit", "Client connections that may be open at once.");

  auto& origins = counters(all, "upstream_connections", "Connections to origins taken into use.");
  origins_new = &origins.Add({{"kind", "new"}});
  origins_reused = &origins.Add({{"kind", "reused"}});

  bytes_spliced = &counters(all, "spliced_bytes", "Bytes relayed without being copied.").Add({});

  auto& lookups = counters(all, "dns_lookups", "Names resolved, by where the answer came from.");
  lookups_from_hosts = &lookups.Add({{"source", "hosts"}});
  lookups_from_cache = &lookups.Add({{"source", "cache"}});
  lookups_merged = &lookups.Add({{"source", "merged"}});
  lookups_queried = &lookups.Add({{"source", "query"}});

  client_handshake_failures =
      &counters(all, "client_handshake_failures", "Clients whose TLS could not be terminated.").Add({});

  auto& verdicts = counters(all, "decider_verdicts", "Verdicts that came in time.");
  decider_allows = &verdicts.Add({{"action", "allow"}});
  decider_denies = &verdicts.Add({{"action", "deny"}});
  decider_body_requests = &verdicts.Add({{"action", "need_body"}});
  decider_timeouts = &counters(all, "decider_timeouts", "Verdicts that did not come in time.").Add({});
  decider_duration = durations(all, "decider", "Time from a question to its verdict.");

  dns_duration = durations(all, "dns", "Time that DNS servers took to answer for a name.");
  dial_duration = durations(all, "dial", "Time to resolve a destination and connect to it.");
  request_duration = durations(all, "request", "Time from a request's head to the end of its answer.");
}

void Metrics::add_service_series() {
  auto& all = *registry_;
  connections_revoked = &counters(all, "connections_revoked", "Connections cut because a reload refuses them.").Add({});
  attachments_open = gauge(all, "attachments_open", "Launchers attached now.");
  attachments_refused = &counters(all, "attachments_refused", "Launchers turned away or cut off.").Add({});
  settings_loaded_at = gauge(all, "settings_loaded_timestamp_seconds", "When the settings in force were read.");
  audit_lines_lost = &counters(all, "audit_lines_lost", "Lines that did not reach the audit log.").Add({});
  gauges(all, "build_info", "1, with the version as a label.").Add({{"version", std::string(version)}}).Set(1);
  for (const char* result : {"success", "failure"}) families_->reloads.Add({{"result", result}});
  families_->last_reload_succeeded->Set(1);
}

WorkloadMetrics Metrics::for_workload(const std::string& name) {
  WorkloadMetrics series;
  if (!name.empty()) {
    series.bytes_to_origin = &families_->bytes.Add({{"workload", name}, {"direction", "to_origin"}});
    series.bytes_to_client = &families_->bytes.Add({{"workload", name}, {"direction", "to_client"}});
    series.connections_open = &families_->open.Add({{"workload", name}});
    series.connections_limit = &families_->limit.Add({{"workload", name}});
  }
  for (const Protocol protocol : {Protocol::http, Protocol::connect, Protocol::socks, Protocol::transparent}) {
    const auto decisions = [&](const std::string& outcome, const std::string& reason) {
      return &families_->decisions.Add(
          {{"workload", name}, {"protocol", std::string(name_of(protocol))}, {"outcome", outcome}, {"reason", reason}});
    };
    WorkloadMetrics::Decisions& row = series.decisions_[std::to_underlying(protocol)];
    row.admitted = decisions("allow", "allow_list");
    row.reported = decisions("report", "not_listed");
    for (std::size_t index = 0; index < cause_count; ++index) {
      const auto cause = static_cast<Cause>(index);
      const std::string label(name_of(cause));
      row.refused[index] = is_failure(cause) ? &families_->failures.Add({{"workload", name}, {"stage", label}})
                                             : decisions("deny", label);
    }
  }
  return series;
}

void Metrics::set_ca_expiries(const std::map<std::string, double>& by_workload) {
  for (prometheus::Gauge* old : std::exchange(families_->ca_expiries, {})) families_->ca_expiry.Remove(old);
  for (const auto& [name, expiry] : by_workload) {
    families_->ca_expiries.push_back(&families_->ca_expiry.Add({{"workload", name}}));
    families_->ca_expiries.back()->Set(expiry);
  }
}

void Metrics::count_reload(bool succeeded) {
  families_->reloads.Add({{"result", succeeded ? "success" : "failure"}}).Increment();
  families_->last_reload_succeeded->Set(succeeded ? 1 : 0);
}

void WorkloadMetrics::count_admission(Protocol protocol, bool only_reported) const {
  const Decisions& row = decisions_[std::to_underlying(protocol)];
  (only_reported ? row.reported : row.admitted)->Increment();
}

void WorkloadMetrics::count_refusal(Protocol protocol, Cause cause) const {
  decisions_[std::to_underlying(protocol)].refused[std::to_underlying(cause)]->Increment();
}

std::string Metrics::render() const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_->Collect()) + serializer.Serialize(collect_process_metrics());
}

}  // namespace srt
