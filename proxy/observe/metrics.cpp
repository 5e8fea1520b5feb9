#include "proxy/observe/metrics.hpp"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "proxy/observe/process_metrics.hpp"

namespace srt {
namespace {

auto& family(auto builder, prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return builder.Name("srt_proxy_" + name).Help(help).Register(registry);
}

auto& counters(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return family(prometheus::BuildCounter(), registry, name + "_total", help);
}

prometheus::Gauge* gauge(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  return &family(prometheus::BuildGauge(), registry, name, help).Add({});
}

prometheus::Histogram* durations(prometheus::Registry& registry, const std::string& name, const std::string& help) {
  const std::vector<double> buckets = {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30};
  return &family(prometheus::BuildHistogram(), registry, name + "_duration_seconds", help).Add({}, buckets);
}

}  // namespace

std::string_view name_of(Protocol protocol) {
  constexpr std::array<std::string_view, 3> names = {"http", "connect", "socks"};
  return names[std::to_underlying(protocol)];
}

Metrics::Metrics() : registry_(std::make_unique<prometheus::Registry>()) {
  auto& all = *registry_;
  connections = &counters(all, "connections", "Client connections accepted.").Add({});
  connections_shed = &counters(all, "connections_shed", "Client connections turned away for lack of room.").Add({});
  connections_open = gauge(all, "connections_open", "Client connections open now.");
  connections_limit = gauge(all, "connections_limit", "Client connections that may be open at once.");

  auto& origins = counters(all, "upstream_connections", "Connections to origins taken into use.");
  origins_new = &origins.Add({{"kind", "new"}});
  origins_reused = &origins.Add({{"kind", "reused"}});

  auto& bytes = counters(all, "bytes", "Bytes of tunnels and of bodies relayed.");
  bytes_to_origin = &bytes.Add({{"direction", "to_origin"}});
  bytes_to_client = &bytes.Add({{"direction", "to_client"}});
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
  add_decisions();
}

Metrics::~Metrics() = default;

void Metrics::add_decisions() {
  auto& decisions = counters(*registry_, "decisions", "Requests and tunnels judged.");
  auto& failures = counters(*registry_, "upstream_failures", "Admitted requests and tunnels that failed.");
  for (const Protocol protocol : {Protocol::http, Protocol::connect, Protocol::socks}) {
    const auto series = [&](const std::string& outcome, const std::string& reason) {
      return &decisions.Add({{"protocol", std::string(name_of(protocol))}, {"outcome", outcome}, {"reason", reason}});
    };
    Decisions& row = decisions_[std::to_underlying(protocol)];
    row.admitted = series("allow", "allow_list");
    for (std::size_t index = 0; index < cause_count; ++index) {
      const auto cause = static_cast<Cause>(index);
      const std::string name(name_of(cause));
      row.refused[index] = is_failure(cause) ? &failures.Add({{"stage", name}}) : series("deny", name);
    }
  }
}

void Metrics::count_admission(Protocol protocol) { decisions_[std::to_underlying(protocol)].admitted->Increment(); }

void Metrics::count_refusal(Protocol protocol, Cause cause) {
  decisions_[std::to_underlying(protocol)].refused[std::to_underlying(cause)]->Increment();
}

std::string Metrics::render() const {
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(registry_->Collect()) + serializer.Serialize(collect_process_metrics());
}

}  // namespace srt
