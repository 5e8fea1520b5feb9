#include "policy/narrowing.hpp"

#include <algorithm>

namespace srt {
namespace {

using AmbiguousTarget = NetworkSettings::AmbiguousTarget;

void settle_termination(NetworkSettings& own, const NetworkSettings& above, std::vector<std::string>& warnings) {
  if (above.tls_terminate) {
    if (own.tls_terminate && !own.tls_terminate->exclude_domains.empty()) {
      warnings.emplace_back("network.tlsTerminate.excludeDomains has no effect: the shared proxy has its own");
    }
    const bool prefers_http2 = own.tls_terminate && own.tls_terminate->prefer_http2;
    own.tls_terminate = above.tls_terminate;
    own.tls_terminate->prefer_http2 = own.tls_terminate->prefer_http2 || prefers_http2;
  } else if (own.tls_terminate && above.refuse_opaque_tunnels) {
    warnings.emplace_back("network.tlsTerminate has no effect: the shared proxy lets no TLS pass");
    own.tls_terminate.reset();
  }
}

void settle_switches(NetworkSettings& own, const NetworkPolicy& ceiling) {
  const NetworkSettings& above = ceiling.settings();
  own.require_host_match = own.require_host_match || above.require_host_match;
  own.check_server_name = own.check_server_name.value_or(true) || above.check_server_name.value_or(true);
  const bool refuses_ambiguity =
      own.ambiguous_request_target.value_or(AmbiguousTarget::refuse) == AmbiguousTarget::refuse;
  const bool is_strictest = refuses_ambiguity && !RequestRules(own.rules).empty();
  if (ceiling.has_rules() && !is_strictest) own.ambiguous_request_target = above.ambiguous_request_target;
}

}  // namespace

Result<> check_untrusted(const Settings& launchers) {
  const NetworkSettings& network = launchers.network;
  const ParentProxySettings& parent = network.parent_proxy;
  const std::initializer_list<std::pair<bool, std::string_view>> keys = {
      {parent.http || parent.https || parent.no_proxy, "network.parentProxy"},
      {network.mitm_proxy.has_value(), "network.mitmProxy"},
      {network.http_proxy_port.has_value(), "network.httpProxyPort"},
      {network.socks_proxy_port.has_value(), "network.socksProxyPort"},
      {network.tls_terminate && network.tls_terminate->ca_cert_path, "network.tlsTerminate.caCertPath"},
      {!launchers.credentials.inject.empty(), "credentials.inject"},
      {!launchers.workloads.empty(), "workloads"},
      {!launchers.listeners.empty(), "listeners"},
      {launchers.mode != Enforcement::enforce, "mode"},
  };
  for (const auto& [is_set, key] : keys) {
    if (is_set) return fail("{} is for a shared proxy's operator to set, not a launcher", key);
  }
  return {};
}

Result<std::shared_ptr<const NetworkPolicy>> narrowed(std::shared_ptr<const NetworkPolicy> ceiling, NetworkSettings own,
                                                      std::vector<std::string>& warnings) {
  const NetworkSettings& above = ceiling->settings();
  if (above.http_proxy_port || above.socks_proxy_port) {
    return fail("the shared proxy hands connections to another, so it cannot enforce a launcher's settings");
  }
  settle_termination(own, above, warnings);
  settle_switches(own, *ceiling);
  std::erase_if(own.allow_local_ports, [&](std::uint16_t port) {
    if (std::ranges::count(above.allow_local_ports, port) > 0) return false;
    warnings.push_back(fmt::format("network.allowLocalPorts: the shared proxy does not allow port {}", port));
    return true;
  });
  return std::make_shared<NetworkPolicy>(std::move(own), nullptr, std::move(ceiling));
}

}  // namespace srt
