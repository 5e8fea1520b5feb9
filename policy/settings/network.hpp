#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "policy/host_pattern.hpp"
#include "policy/ip_address.hpp"

namespace srt {

// `HOST[:PORT][/PATH]`
struct RuleTarget {
  HostPattern host;
  std::string path;  // As written, from the first `/`; empty if there is none.
};

// An entry of an allow list, or of `unless`.
struct GrantEntry {
  std::vector<RuleTarget> targets;  // Empty only in `unless`, for an item without `path`.
  std::optional<json::Value> when;
};

// An entry of an ask or deny list.
struct RuleEntry {
  enum class YesLasts : std::uint8_t { request, session };

  std::vector<RuleTarget> targets;
  std::optional<json::Value> when;
  std::vector<GrantEntry> unless;
  std::optional<std::string> reason;
  std::optional<YesLasts> yes_lasts;
};

struct RequestRuleSettings {
  std::vector<GrantEntry> allow_read;
  std::vector<GrantEntry> allow_write;
  std::vector<RuleEntry> ask_read;
  std::vector<RuleEntry> ask_write;
  std::vector<RuleEntry> deny_read;
  std::vector<RuleEntry> deny_write;
};

// An entry of allowedResolvedAddresses.
struct RangesForHost {
  HostPattern host;
  std::vector<IpRange> ranges;
};

struct TlsTerminateSettings {
  std::optional<std::string> ca_cert_path;  // Both or neither.
  std::optional<std::string> ca_key_path;
  std::vector<HostPattern> exclude_domains;
  std::vector<std::string> extra_ca_cert_paths;
  bool prefer_http2 = false;
  std::optional<int> max_tunnels;
  std::chrono::milliseconds handshake_timeout{10'000};
};

// The URLs may hold passwords.
struct ParentProxySettings {
  std::optional<std::string> http;
  std::optional<std::string> https;
  std::optional<std::string> no_proxy;
};

struct MitmProxySettings {
  std::string socket_path;
  std::vector<HostPattern> domains;
};

// A client certificate that the proxy presents to origins.
struct OriginCertificateSettings {
  std::vector<HostPattern> hosts;
  std::string cert_path;
  std::string key_path;
};

// Where the addresses that stand for names come from.
struct SyntheticRanges {
  IpRange v4 = *IpRange::parse("240.0.0.0/5");
  IpRange v6 = *IpRange::parse("fd73:7274::/96");

  [[nodiscard]] bool contain(const IpAddress& address) const { return v4.contains(address) || v6.contains(address); }
};

struct NetworkSettings {
  enum class AmbiguousTarget : std::uint8_t { refuse, as_spelled, normalize };

  std::vector<HostPattern> allowed_domains;
  std::vector<HostPattern> denied_domains;
  std::map<std::string, std::string, std::less<>> denied_domain_reasons;
  std::vector<RangesForHost> allowed_resolved_addresses;
  std::vector<IpRange> denied_resolved_addresses;
  std::vector<std::string> search_domains;
  std::vector<OriginCertificateSettings> origin_certificates;
  bool strict_allowlist = false;
  bool allow_all_unix_sockets = false;
  std::vector<std::string> allow_unix_sockets;
  std::vector<std::uint16_t> allow_local_ports;
  std::optional<bool> transparent;  // Unless it is given, on where the kernel can do it.
  std::optional<SyntheticRanges> synthetic_ranges;

  RequestRuleSettings rules;
  std::vector<std::string> strip_response_headers;
  bool refuse_opaque_tunnels = false;
  bool allow_plaintext_header_set = false;  // For an embedder's request filter.
  bool require_host_match = false;
  std::optional<bool> check_server_name;                    // True unless it is given, here or at the top level.
  std::optional<AmbiguousTarget> ambiguous_request_target;  // Likewise `refuse`.

  std::optional<TlsTerminateSettings> tls_terminate;
  std::optional<MitmProxySettings> mitm_proxy;
  ParentProxySettings parent_proxy;
  std::optional<std::uint16_t> http_proxy_port;
  std::optional<std::uint16_t> socks_proxy_port;

  std::vector<std::string> given_keys;  // Those that have an effect, and are not an empty object.

  // These come from outside the `network` object.
  std::vector<IpRange> forbidden_addresses;  // Like denied_resolved_addresses, but allowed_domains exempts none.
  std::vector<RangesForHost> inherited_resolved_addresses;  // They open nothing in denied_resolved_addresses.
  bool closes_private_ranges = false;
  bool serves_other_machines = false;
  bool leaves_addresses_to_ceiling = false;  // The address check then holds only the deny list against one.
  bool reports_only = false;
};

}  // namespace srt
