#include "policy/workloads.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/network_keys.hpp"

namespace srt {
namespace {

// A host name is taken to be beyond loopback. Only the running proxy can tell where an activated socket listens.
bool serves_other_machines(const ListenerSettings& listener) {
  if (listener.administrators) return false;
  if (listener.proxy_protocol_from) return true;
  if (listener.address.starts_with("unix:") || listener.address.starts_with("systemd:")) return false;
  const auto endpoint = listening_endpoint(listener.address);
  return !endpoint || !endpoint->address.is_loopback();
}

void add_host_lists(NetworkSettings& own, const NetworkSettings& base) {
  own.allowed_domains.insert(own.allowed_domains.begin(), base.allowed_domains.begin(), base.allowed_domains.end());
  own.denied_domains.insert(own.denied_domains.begin(), base.denied_domains.begin(), base.denied_domains.end());
}

void extend(WorkloadSettings& own, const WorkloadSettings& base) {
  extend_network(own.network, base.network);
  // Of two secrets for one header, the later is sent.
  own.credentials.inject.insert(own.credentials.inject.begin(), base.credentials.inject.begin(),
                                base.credentials.inject.end());
  add_limits_and_labels(own, base);
  if (!own.decider) own.decider = base.decider;
}

}  // namespace

std::optional<Endpoint> listening_endpoint(std::string_view address) {
  const auto parts = Authority::split(address);
  if (!parts || !parts->port) return std::nullopt;
  const bool is_localhost = equal_ignoring_case(parts->host, "localhost");
  const auto host = IpAddress::parse(parts->host.empty() ? "::" : is_localhost ? "127.0.0.1" : parts->host);
  return host ? std::optional(Endpoint{*host, parse_port(*parts->port).value_or(0)}) : std::nullopt;
}

const WorkloadSettings* template_of(const WorkloadSettings& workload, const Settings& settings) {
  if (workload.template_name.empty()) return nullptr;
  const auto found = std::ranges::find(settings.templates, workload.template_name, &WorkloadSettings::name);
  return found != settings.templates.end() ? &*found : nullptr;
}

Enforcement mode_of(const WorkloadSettings& workload, const Settings& settings) {
  const WorkloadSettings* base = template_of(workload, settings);
  return workload.mode.value_or(base != nullptr ? base->mode.value_or(settings.mode) : settings.mode);
}

WorkloadLimitSettings with_defaults(WorkloadLimitSettings own, const WorkloadLimitSettings& base) {
  const auto take = [&](auto... members) { ((own.*members = own.*members ? own.*members : base.*members), ...); };
  using L = WorkloadLimitSettings;
  take(&L::connections, &L::new_connections_per_second, &L::buffered_bytes, &L::idle_timeout, &L::upload_bytes,
       &L::upload_period, &L::bytes_per_second, &L::request_body_bytes);
  return own;
}

void add_limits_and_labels(WorkloadSettings& own, const WorkloadSettings& base) {
  own.limits = with_defaults(own.limits, base.limits);
  own.labels.insert(base.labels.begin(), base.labels.end());
}

WorkloadSettings with_inheritance(WorkloadSettings workload, const Settings& top, HostListsOf lists) {
  if (const WorkloadSettings* base = template_of(workload, top)) {
    extend(workload, *base);
    if (lists == HostListsOf::all) add_host_lists(workload.network, base->network);
  }
  inherit_network(workload.network, top.network);
  if (lists == HostListsOf::all) add_host_lists(workload.network, top.network);
  workload.mode = mode_of(workload, top);
  workload.network.reports_only = workload.mode == Enforcement::report;
  workload.network.closes_private_ranges = workload.network.serves_other_machines = true;
  return workload;
}

WorkloadSettings sole_workload(const Settings& settings) {
  WorkloadSettings sole{.name = std::string(default_workload),
                        .network = settings.network,
                        .credentials = settings.credentials,
                        .mode = settings.mode,
                        .network_text = settings.network_text};
  NetworkSettings& network = sole.network;
  network.reports_only = settings.mode == Enforcement::report;
  network.serves_other_machines =
      settings.listens_beyond_loopback || std::ranges::any_of(settings.listeners, serves_other_machines);
  network.closes_private_ranges = network.closes_private_ranges || network.serves_other_machines;
  return sole;
}

}  // namespace srt
