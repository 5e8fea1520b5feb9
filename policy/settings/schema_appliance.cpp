#include <set>

#include "base/text.hpp"
#include "policy/settings/schema.hpp"

namespace srt::schema {
namespace {

constexpr std::size_t max_listeners = 64;
constexpr std::size_t max_workloads = 256;
constexpr int a_billion = 1'000'000'000;
constexpr int a_week_ms = 7 * 24 * 3600 * 1000;

// These become label values and words in log lines.
bool is_name(std::string_view text) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, allowed);
}

bool is_password_hash(std::string_view text) {
  return text.starts_with("sha256:") && text.size() == 7 + 64 && std::ranges::all_of(text.substr(7), is_hex_digit);
}

bool is_user(std::string_view text) { return !text.empty() && text.size() <= 255 && !text.contains(':'); }

constexpr auto name = string_that(is_name, "must be 1 to 64 ASCII letters, digits, -, _ and .");
constexpr auto enforcement = one_of<Enforcement>("enforce", "report");

template <int Lowest>
std::chrono::milliseconds duration(const Field& field) {
  return std::chrono::milliseconds(integer_between(field, Lowest, a_week_ms));
}

std::uint32_t user_id(const Field& field) {
  const std::int64_t id = field.value().integer().value_or(-1);
  if (id < 0 || id >= UINT32_MAX) field.error("must be a user's number, such as 1000");
  return static_cast<std::uint32_t>(id);
}

void describe_listener_tls(Members& keys, ListenerTlsSettings& tls) {
  keys.close();
  keys.required("certPath", tls.cert_path, path);
  keys.required("keyPath", tls.key_path, path);
  keys.optional("clientCaPath", tls.client_ca_path, path);
  keys.optional("requireClientCert", tls.require_client_cert, boolean);
  if (tls.require_client_cert) keys.require("clientCaPath");
}

void describe_proxy_protocol(Members& keys, std::vector<IpRange>& from) {
  keys.close();
  keys.required("from", from, non_empty_list_of(address_range));
}

void describe_listener(Members& keys, ListenerSettings& listener) {
  keys.close();
  keys.required("name", listener.name, name);
  keys.required("address", listener.address, path);
  keys.optional("tls", listener.tls, object<ListenerTlsSettings>(describe_listener_tls));
  keys.optional("proxyProtocol", listener.proxy_protocol_from, object<std::vector<IpRange>>(describe_proxy_protocol));
  if (listener.proxy_protocol_from && listener.address.starts_with("unix:")) {
    keys.error("proxyProtocol", "needs a TCP listener, since its peers are listed by address");
  }
}

void describe_match(Members& keys, MatchSettings& match) {
  keys.close();
  keys.optional("listeners", match.listeners, non_empty_list_of(name));
  keys.optional("sources", match.sources, non_empty_list_of(address_range));
  keys.optional("clientNames", match.client_names, non_empty_list_of(text));
  keys.optional("userIds", match.user_ids, non_empty_list_of(user_id));
  keys.optional("user", match.user, string_that(is_user, "must be 1 to 255 bytes with no colon"));
  keys.optional("passwordHash", match.password_hash,
                string_that(is_password_hash, "must be sha256: and 64 hexadecimal digits; see srt-proxy password"));
  if (match.password_hash) match.password_hash = lowered(*match.password_hash);
  if (keys.has("user")) keys.require("passwordHash");
}

void describe_workload_limits(Members& keys, WorkloadLimitSettings& limits) {
  keys.close();
  keys.optional("connections", limits.connections, integer<1, a_billion>);
  keys.optional("newConnectionsPerSecond", limits.new_connections_per_second, integer<1, a_billion>);
  keys.optional("bufferedBytes", limits.buffered_bytes, integer<0, 2 * a_billion>);
  keys.optional("idleTimeoutMs", limits.idle_timeout, duration<100>);
}

void describe_limits(Members& keys, LimitSettings& limits) {
  describe_workload_limits(keys, limits);
  keys.optional("attachmentsPerUser", limits.attachments_per_user, integer<1, 65536>);
  keys.optional("headBytes", limits.head_bytes, integer<1024, 2 * 1024 * 1024>);
  keys.optional("headTimeoutMs", limits.head_timeout, duration<100>);
  keys.optional("keepAliveTimeoutMs", limits.keep_alive_timeout, duration<100>);
  keys.optional("drainDelayMs", limits.drain_delay, duration<0>);
  keys.optional("drainTimeoutMs", limits.drain_timeout, duration<0>);
}

void describe_workload(Members& keys, WorkloadSettings& workload) {
  keys.close();
  keys.required("name", workload.name, name);
  keys.required("match", workload.match, object<MatchSettings>(describe_match));
  keys.optional("network", workload.network, object<NetworkSettings>([](Members& inner, NetworkSettings& out) {
                  describe_network(inner, out, Program::proxy);
                }));
  keys.optional("credentials", workload.credentials, object<CredentialSettings>(describe_credentials));
  keys.optional("limits", workload.limits, object<WorkloadLimitSettings>(describe_workload_limits));
  keys.optional("mode", workload.mode, enforcement);
}

std::set<std::string_view> distinct_names(const auto& items, std::string_view list, std::size_t most,
                                          Findings& errors) {
  if (items.size() > most) errors.add(list, fmt::format("may have at most {} entries", most));
  std::set<std::string_view> names;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (items[at].name.empty() || names.insert(items[at].name).second) continue;
    errors.add(fmt::format("{}.{}.name", list, at), "is the name of an earlier entry");
  }
  return names;
}

void refuse_external_ports(const NetworkSettings& network, const std::string& key, Findings& errors) {
  constexpr std::string_view message = "cannot be used with workloads, since no policy applies to what it hands over";
  if (network.http_proxy_port) errors.add(key + ".httpProxyPort", message);
  if (network.socks_proxy_port) errors.add(key + ".socksProxyPort", message);
}

void check_top_level_beside_workloads(const Settings& settings, Findings& errors) {
  const auto refuse_if = [&](bool is_set, std::string_view key) {
    if (is_set) errors.add(key, "would apply to nobody; with workloads, it belongs in each workload that needs it");
  };
  refuse_if(!settings.network.allowed_domains.empty(), "network.allowedDomains");
  refuse_if(!settings.network.rules.allow_read.empty(), "network.allowRead");
  refuse_if(!settings.network.rules.allow_write.empty(), "network.allowWrite");
  refuse_if(!settings.credentials.inject.empty(), "credentials.inject");
  refuse_external_ports(settings.network, "network", errors);
}

}  // namespace

void describe_appliance(Members& keys, Settings& settings, Program program) {
  keys.optional("listeners", settings.listeners, list_of(object<ListenerSettings>(describe_listener)));
  keys.optional("workloads", settings.workloads, non_empty_list_of(object<WorkloadSettings>(describe_workload)));
  keys.optional("limits", settings.limits, object<LimitSettings>(describe_limits));
  keys.optional("mode", settings.mode, enforcement);
  for (const auto* key : {"listeners", "workloads", "limits", "mode"}) {
    if (program == Program::launcher && keys.has(key)) keys.error(key, "is for srt-proxy; srt-launch cannot honour it");
  }
}

void check_appliance(const Settings& settings, Findings& errors) {
  const auto listeners = distinct_names(settings.listeners, "listeners", max_listeners, errors);
  distinct_names(settings.workloads, "workloads", max_workloads, errors);
  if (!settings.workloads.empty()) check_top_level_beside_workloads(settings, errors);
  const bool reads_certificates = std::ranges::any_of(
      settings.listeners, [](const ListenerSettings& each) { return each.tls && each.tls->client_ca_path; });

  for (std::size_t at = 0; at < settings.workloads.size(); ++at) {
    const WorkloadSettings& workload = settings.workloads[at];
    const std::string key = fmt::format("workloads.{}", at);
    refuse_external_ports(workload.network, key + ".network", errors);
    for (const std::string& listener : workload.match.listeners) {
      if (!listener.empty() && !listeners.contains(listener))
        errors.add(key + ".match.listeners", "there is no listener " + listener);
    }
    if (!workload.match.client_names.empty() && !reads_certificates) {
      errors.add(key + ".match.clientNames", "needs a listener with tls.clientCaPath");
    }
  }
}

}  // namespace srt::schema
