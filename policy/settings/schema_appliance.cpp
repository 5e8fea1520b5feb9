#include <set>

#include "base/text.hpp"
#include "policy/settings/schema.hpp"
#include "policy/settings/schema_workload.hpp"

namespace srt::schema {
namespace {

constexpr std::size_t max_listeners = 64;
constexpr std::size_t max_templates = 1024;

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

void describe_admin(Members& keys, std::vector<std::string>& names) {
  keys.close();
  keys.required("clientNames", names, non_empty_list_of(text));
}

void check_gateway_listener(Members& keys, const ListenerSettings& listener) {
  const char* use = listener.is_gateway ? "gateway" : "dns";
  if (listener.is_gateway && listener.is_for_dns) keys.error("dns", "needs a listener of its own, beside the gateway");
  for (const char* key : {"tls", "proxyProtocol", "admin"}) {
    if (keys.has(key)) keys.error(key, fmt::format("cannot be used with {}, whose clients know of no proxy", use));
  }
  if (listener.address.starts_with("unix:") || listener.address.starts_with("systemd:"))
    keys.error(use, "needs an address with a port");
}

void describe_listener(Members& keys, ListenerSettings& listener) {
  keys.close();
  keys.required("name", listener.name, name);
  keys.required("address", listener.address, path);
  keys.optional("tls", listener.tls, object<ListenerTlsSettings>(describe_listener_tls));
  keys.optional("proxyProtocol", listener.proxy_protocol_from, object<std::vector<IpRange>>(describe_proxy_protocol));
  keys.optional("admin", listener.administrators, object<std::vector<std::string>>(describe_admin));
  keys.optional("gateway", listener.is_gateway, boolean);
  keys.optional("dns", listener.is_for_dns, boolean);
  if (listener.is_gateway || listener.is_for_dns) check_gateway_listener(keys, listener);
  if (listener.administrators && !(listener.tls && listener.tls->client_ca_path))
    keys.error("admin", "needs tls.clientCaPath");
  if (listener.proxy_protocol_from && listener.address.starts_with("unix:")) {
    keys.error("proxyProtocol", "needs a TCP listener, since its peers are listed by address");
  }
}

void describe_limits(Members& keys, LimitSettings& limits) {
  describe_workload_limits(keys, limits);
  keys.optional("attachmentsPerUser", limits.attachments_per_user, integer<1, 65536>);
  keys.optional("headBytes", limits.head_bytes, integer<1024, 2 * 1024 * 1024>);
  keys.optional("headTimeoutMs", limits.head_timeout, duration<100>);
  keys.optional("keepAliveTimeoutMs", limits.keep_alive_timeout, duration<100>);
  keys.optional("drainDelayMs", limits.drain_delay, duration<0>);
  keys.optional("drainTimeoutMs", limits.drain_timeout, duration<0>);
  keys.optional("upgradeTimeoutMs", limits.upgrade_timeout, duration<0>);
}

void check_names(const auto& items, std::string_view list, std::size_t most, Findings& errors) {
  if (items.size() > most) errors.add(list, fmt::format("may have at most {} entries", most));
  std::set<std::string_view> names;
  for (std::size_t at = 0; at < items.size(); ++at) {
    if (items[at].name.empty() || names.insert(items[at].name).second) continue;
    errors.add(fmt::format("{}.{}.name", list, at), "is the name of an earlier entry");
  }
}

// A port of 0 is any free one.
void check_addresses(const std::vector<ListenerSettings>& listeners, Findings& errors) {
  std::set<std::string_view> addresses;
  for (std::size_t at = 0; at < listeners.size(); ++at) {
    const std::string& address = listeners[at].address;
    if (address.empty() || address.ends_with(":0") || addresses.insert(address).second) continue;
    errors.add(fmt::format("listeners.{}.address", at), "is the address of an earlier entry");
  }
}

void check_top_level_beside_workloads(const Settings& settings, Findings& errors) {
  const auto refuse_if = [&](bool is_set, std::string_view key) {
    if (is_set) errors.add(key, "would apply to nobody; with workloads, it belongs in each workload that needs it");
  };
  refuse_if(!settings.network.allowed_domains.empty(), "network.allowedDomains");
  refuse_if(!settings.network.rules.allow_read.empty(), "network.allowRead");
  refuse_if(!settings.network.rules.allow_write.empty(), "network.allowWrite");
  refuse_if(!settings.credentials.inject.empty(), "credentials.inject");
  refuse_if(!settings.network.origin_certificates.empty(), "network.originCertificates");
  refuse_external_ports(settings.network, "", errors);
}

}  // namespace

void describe_appliance(Members& keys, Settings& settings, Program program) {
  keys.optional("listeners", settings.listeners, list_of(object<ListenerSettings>(describe_listener)));
  keys.optional("workloads", settings.workloads, list_of(workload));
  keys.optional("templates", settings.templates, list_of(workload_template));
  settings.has_workloads = keys.has("workloads") || keys.has("templates");
  keys.optional("limits", settings.limits, object<LimitSettings>(describe_limits));
  keys.optional("mode", settings.mode, enforcement);
  for (const auto* key : {"listeners", "workloads", "templates", "limits", "mode"}) {
    if (program == Program::launcher && keys.has(key)) keys.error(key, "is for srt-proxy; srt-launch cannot honour it");
  }
}

void check_appliance(const Settings& settings, Findings& errors) {
  check_names(settings.listeners, "listeners", max_listeners, errors);
  check_addresses(settings.listeners, errors);
  check_names(settings.workloads, "workloads", max_workloads, errors);
  check_names(settings.templates, "templates", max_templates, errors);
  if (settings.has_workloads) check_top_level_beside_workloads(settings, errors);
  for (const auto& [list, workloads] :
       {std::pair("templates", &settings.templates), std::pair("workloads", &settings.workloads)}) {
    for (std::size_t at = 0; at < workloads->size(); ++at) {
      check_workload((*workloads)[at], settings, fmt::format("{}.{}.", list, at), errors);
    }
  }
}

}  // namespace srt::schema
