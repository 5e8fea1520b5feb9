#include "policy/network_keys.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"
#include "policy/request_rules.hpp"

namespace srt {
namespace {

using Network = NetworkSettings;

struct NetworkKey {
  enum class SetBy : std::uint8_t { operators, launchers_too, tokens_too };

  std::string_view name;
  SetBy set_by = SetBy::operators;
  void (*inherit)(Network& own, const Network& top) = nullptr;     // By default nothing is inherited,
  void (*update)(Network& present, Network& next) = nullptr;       // an update changes nothing,
  void (*narrow)(Network& own, const Ceiling& ceiling) = nullptr;  // both policies must agree,
  void (*extend)(Network& own, const Network& base) = nullptr;     // and a template gives what the top level would.
};

// These take the path of members that leads to a key's value.

template <auto... Path>
void adds_up(Network& own, const Network& top) {
  auto& list = (own.*....*Path);
  list.insert(list.begin(), (top.*....*Path).begin(), (top.*....*Path).end());
}

template <auto Member>
void either(Network& own, const Network& top) {
  own.*Member = own.*Member || top.*Member;
}

template <auto... Path>
void unless_given(Network& own, const Network& top) {
  if (!(own.*....*Path)) (own.*....*Path) = (top.*....*Path);
}

template <auto... Path>
void replaced(Network& present, Network& next) {
  (present.*....*Path) = std::move((next.*....*Path));
}

template <auto Member>
void goes_before(Network& own, const Network& base) {
  (own.*Member).insert((own.*Member).end(), (base.*Member).begin(), (base.*Member).end());
}

void inherit_reasons(Network& own, const Network& top) {
  for (const auto& [entry, reason] : top.denied_domain_reasons)
    own.denied_domain_reasons.insert_or_assign(entry, reason);
}

void inherit_open_ranges(Network& own, const Network& top) {
  own.inherited_resolved_addresses = top.allowed_resolved_addresses;
}

void inherit_denied_ranges(Network& own, const Network& top) {
  std::ranges::copy(top.denied_resolved_addresses, std::back_inserter(own.forbidden_addresses));
}

// The two exclude each other.
template <auto Member>
void inherit_interception(Network& own, const Network& top) {
  if (!own.tls_terminate && !own.mitm_proxy) own.*Member = top.*Member;
}

void inherit_parent(Network& own, const Network& top) {
  unless_given<&Network::parent_proxy, &ParentProxySettings::http>(own, top);
  unless_given<&Network::parent_proxy, &ParentProxySettings::https>(own, top);
  unless_given<&Network::parent_proxy, &ParentProxySettings::no_proxy>(own, top);
}

void extend_server_names(Network& own, const Network& base) {
  if (!own.check_server_name || base.check_server_name == true) own.check_server_name = base.check_server_name;
}

// The template's rules were written for its reading of a path.
void extend_ambiguity(Network& own, const Network& base) {
  if (base.ambiguous_request_target && own.ambiguous_request_target != Network::AmbiguousTarget::refuse)
    own.ambiguous_request_target = base.ambiguous_request_target;
}

// Whether TLS is terminated stays as it is.
void update_termination(Network& present, Network& next) {
  if (present.tls_terminate) present.tls_terminate = std::move(next.tls_terminate).value_or(TlsTerminateSettings());
}

void narrow_termination(Network& own, const Ceiling& ceiling) {
  if (ceiling.settings.tls_terminate) {
    if (own.tls_terminate && !own.tls_terminate->exclude_domains.empty()) {
      ceiling.warnings.emplace_back("network.tlsTerminate.excludeDomains has no effect: the shared proxy has its own");
    }
    const bool prefers_http2 = own.tls_terminate && own.tls_terminate->prefer_http2;
    own.tls_terminate = ceiling.settings.tls_terminate;
    own.tls_terminate->prefer_http2 = own.tls_terminate->prefer_http2 || prefers_http2;
  } else if (own.tls_terminate && ceiling.settings.refuse_opaque_tunnels) {
    ceiling.warnings.emplace_back("network.tlsTerminate has no effect: the shared proxy lets no TLS pass");
    own.tls_terminate.reset();
  }
}

void narrow_host_match(Network& own, const Ceiling& ceiling) {
  either<&Network::require_host_match>(own, ceiling.settings);
}

// The filter is the operator's.
void narrow_header_set(Network& own, const Ceiling& ceiling) {
  own.allow_plaintext_header_set = ceiling.settings.allow_plaintext_header_set;
}

void narrow_server_names(Network& own, const Ceiling& ceiling) {
  own.check_server_name = own.check_server_name.value_or(true) || ceiling.settings.check_server_name.value_or(true);
}

void narrow_ambiguity(Network& own, const Ceiling& ceiling) {
  constexpr auto strictest = Network::AmbiguousTarget::refuse;
  const bool is_strictest =
      own.ambiguous_request_target.value_or(strictest) == strictest && !RequestRules(own.rules).empty();
  if (ceiling.has_rules && !is_strictest) own.ambiguous_request_target = ceiling.settings.ambiguous_request_target;
}

void narrow_open_ranges(Network& own, const Ceiling& ceiling) {
  if (own.allowed_resolved_addresses.empty()) return;
  ceiling.warnings.emplace_back("network.allowedResolvedAddresses opens nothing that the shared proxy keeps closed");
}

void narrow_local_ports(Network& own, const Ceiling& ceiling) {
  std::erase_if(own.allow_local_ports, [&](std::uint16_t port) {
    if (std::ranges::count(ceiling.settings.allow_local_ports, port) > 0) return false;
    ceiling.warnings.push_back(fmt::format("network.allowLocalPorts: the shared proxy does not allow port {}", port));
    return true;
  });
}

constexpr auto network_keys = [] {
  using enum NetworkKey::SetBy;
  using N = Network;
  using R = RequestRuleSettings;
  return std::to_array<NetworkKey>({
      // HostLists inherits these two without a copy.
      {"allowedDomains", tokens_too, nullptr, replaced<&N::allowed_domains>},
      {"deniedDomains", tokens_too, nullptr, replaced<&N::denied_domains>},
      {"deniedDomainReasons", launchers_too, inherit_reasons, replaced<&N::denied_domain_reasons>},
      {"strictAllowlist", launchers_too, nullptr, replaced<&N::strict_allowlist>, nullptr,
       either<&N::strict_allowlist>},
      {"allowRead", tokens_too, nullptr, replaced<&N::rules, &R::allow_read>, nullptr,
       adds_up<&N::rules, &R::allow_read>},
      {"allowWrite", tokens_too, nullptr, replaced<&N::rules, &R::allow_write>, nullptr,
       adds_up<&N::rules, &R::allow_write>},
      {"askRead", launchers_too, adds_up<&N::rules, &R::ask_read>, replaced<&N::rules, &R::ask_read>},
      {"askWrite", launchers_too, adds_up<&N::rules, &R::ask_write>, replaced<&N::rules, &R::ask_write>},
      {"denyRead", tokens_too, adds_up<&N::rules, &R::deny_read>, replaced<&N::rules, &R::deny_read>},
      {"denyWrite", tokens_too, adds_up<&N::rules, &R::deny_write>, replaced<&N::rules, &R::deny_write>},
      {"stripResponseHeaders", launchers_too, adds_up<&N::strip_response_headers>},
      {"refuseOpaqueTunnels", launchers_too, either<&N::refuse_opaque_tunnels>},
      {"allowPlaintextHeaderSet", launchers_too, nullptr, nullptr, narrow_header_set},
      {"requireHostMatch", launchers_too, either<&N::require_host_match>, nullptr, narrow_host_match},
      {"checkServerName", launchers_too, unless_given<&N::check_server_name>, nullptr, narrow_server_names,
       extend_server_names},
      {"ambiguousRequestTarget", launchers_too, unless_given<&N::ambiguous_request_target>, nullptr, narrow_ambiguity,
       extend_ambiguity},
      {"tlsTerminate", launchers_too, inherit_interception<&N::tls_terminate>, update_termination, narrow_termination},
      {"allowedResolvedAddresses", launchers_too, inherit_open_ranges, replaced<&N::allowed_resolved_addresses>,
       narrow_open_ranges, adds_up<&N::allowed_resolved_addresses>},
      {"deniedResolvedAddresses", launchers_too, inherit_denied_ranges, replaced<&N::denied_resolved_addresses>},
      {"allowLocalPorts", launchers_too, nullptr, nullptr, narrow_local_ports, adds_up<&N::allow_local_ports>},
      {"syntheticRange", launchers_too, unless_given<&N::synthetic_ranges>},
      {"mitmProxy", operators, inherit_interception<&N::mitm_proxy>, replaced<&N::mitm_proxy>},
      {"parentProxy", operators, inherit_parent},
      {"searchDomains", operators, goes_before<&N::search_domains>},
      {"originCertificates", operators, nullptr, nullptr, nullptr, goes_before<&N::origin_certificates>},
      {"httpProxyPort"},
      {"socksProxyPort"},
      // The proxy makes no use of these.
      {"allowAllUnixSockets", launchers_too},
      {"allowUnixSockets", launchers_too},
      {"transparent", launchers_too},
  });
}();

}  // namespace

void inherit_network(NetworkSettings& own, const NetworkSettings& top) {
  for (const NetworkKey& key : network_keys) {
    if (key.inherit != nullptr) key.inherit(own, top);
  }
}

void extend_network(NetworkSettings& own, const NetworkSettings& base) {
  for (const NetworkKey& key : network_keys) {
    if (const auto take = key.extend != nullptr ? key.extend : key.inherit) take(own, base);
  }
}

bool token_may_set(std::string_view name) {
  const auto* key = std::ranges::find(network_keys, name, &NetworkKey::name);
  return key != network_keys.end() && key->set_by == NetworkKey::SetBy::tokens_too;
}

NetworkSettings with_update(NetworkSettings settings, NetworkSettings next) {
  for (const NetworkKey& key : network_keys) {
    if (key.update != nullptr) key.update(settings, next);
  }
  return settings;
}

std::vector<std::string_view> keys_fixed_at_start() {
  std::vector<std::string_view> names;
  for (const NetworkKey& key : network_keys) {
    const bool is_used = key.inherit != nullptr || key.narrow != nullptr || key.set_by == NetworkKey::SetBy::operators;
    if (is_used && key.update == nullptr) names.push_back(key.name);
  }
  return names;
}

void narrow_network(NetworkSettings& own, const Ceiling& ceiling) {
  for (const NetworkKey& key : network_keys) {
    if (key.narrow != nullptr) key.narrow(own, ceiling);
  }
}

std::string operators_key_in(const NetworkSettings& settings) {
  for (const std::string& name : settings.given_keys) {
    const auto* key = std::ranges::find(network_keys, name, &NetworkKey::name);
    if (key == network_keys.end() || key->set_by == NetworkKey::SetBy::operators) return "network." + name;
  }
  return settings.tls_terminate && settings.tls_terminate->ca_cert_path ? "network.tlsTerminate.caCertPath" : "";
}

}  // namespace srt
