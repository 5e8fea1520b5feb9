#include "policy/causes.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace srt {
namespace {

constexpr auto cause_table = [] {
  using enum Cause;
  using enum Ending;
  using enum CauseInfo::Violation;
  using Side = CauseInfo::Side;
  constexpr std::string_view by_policy = "blocked-by-sandbox-runtime";
  constexpr bool closes = true;
  return std::to_array<CauseInfo>({
      {unparsable, Side::client, denied, "bad_request", {400}, {400, "bad_request"}, none, closes},
      {head_too_large, Side::client, denied, "bad_request", {431}, {400, "bad_request"}, none, closes},
      {bad_request, Side::client, denied, "bad_request", {400, by_policy}, {400, "bad_request"}, of_request, closes},
      {unknown_expectation, Side::client, denied, "bad_request", {417}, {417, "bad_request"}, none, closes},
      {client_left, Side::client, cancelled, "client_left", {400}, {400, "bad_request"}, none, closes},
      {bad_handshake, Side::client, denied, "listener", {403, by_policy}, {403, "denied"}},
      {no_workload, Side::policy, denied, "no_workload", {403, "no-workload"}, {403, "denied"}},
      {login_required, Side::policy, denied, "login", {407, "login-required"}, {407, "login_required"}},
      {connection_limit, Side::proxy, denied, "connection_limit", {503, "over-limit"}, {503, "over_limit"}},
      {rate_limit, Side::proxy, denied, "rate_limit", {429, "over-limit"}, {429, "over_limit"}},
      {name_limit, Side::proxy, denied, "name_limit", {503, "over-limit"}, {503, "over_limit"}, of_request},
      {buffer_limit, Side::proxy, denied, "buffer_limit", {503, "over-limit"}, {503, "over_limit"}, of_request},
      {upload_limit, Side::proxy, denied, "upload_limit", {429, "over-limit"}, {429, "over_limit"}, of_request},
      {body_limit, Side::proxy, denied, "body_limit", {429, "over-limit"}, {429, "over_limit"}, of_request},
      {malformed_host, Side::policy, denied, "malformed_host", {403, allowlist_marker}, {400, "bad_request"}, of_host},
      {deny_list, Side::policy, denied, "deny_list", {403, allowlist_marker}, {403, "host_not_allowed"}, of_host},
      {connection_rule, Side::policy, denied, "rule", {403, allowlist_marker}, {403, "host_not_allowed"}, of_host},
      {not_listed, Side::policy, denied, "not_listed", {403, allowlist_marker}, {403, "host_not_allowed"}, of_host},
      {address_check, Side::policy, denied, "address_check", {403, by_policy}, {403, "address_not_allowed"}, of_host},
      {server_name, Side::policy, denied, "server_name", {403, by_policy}, {403, "denied"}, of_host},
      {opaque_tunnel, Side::policy, denied, "opaque_tunnel", {403, by_policy}, {403, "opaque_tunnel"}, of_request},
      {too_many_tunnels,
       Side::proxy,
       denied,
       "too_many_tunnels",
       {503, "too-many-tunnels"},
       {503, "too_many_tunnels"},
       of_request},
      {ambiguous_target,
       Side::policy,
       denied,
       "ambiguous_target",
       {400, "ambiguous-request-target"},
       {400, "bad_request"},
       of_request},
      {method_refused, Side::policy, denied, "method_refused", {405, by_policy}, {405, "method_refused"}, of_request},
      {misdirected, Side::policy, denied, "misdirected", {421, by_policy}, {421, "misdirected"}, of_request},
      {request_rule, Side::policy, denied, "rule", {403, by_policy}, {403, "denied"}, of_request},
      {request_not_listed, Side::policy, denied, "not_listed", {403, by_policy}, {403, "denied"}, of_request},
      {tunnel_required,
       Side::policy,
       denied,
       "tunnel_required",
       {403, by_policy},
       {403, "tunnel_required"},
       of_request},
      {credential, Side::policy, denied, "credential", {403, by_policy}, {403, "denied"}, of_request},
      {missing_secret, Side::policy, denied, "credential", {403, by_policy}, {403, "denied"}, of_request},
      {signature, Side::policy, denied, "credential", {403, by_policy}, {403, "denied"}},
      {decider, Side::decider, denied, "decider", {403, by_policy}, {0, "decider"}, of_request},
      {decider_unavailable,
       Side::decider,
       denied,
       "decider_unavailable",
       {403, by_policy},
       {503, "decider_unavailable"},
       of_request,
       closes},
      {bodyless_method_body,
       Side::decider,
       denied,
       "unusable_verdict",
       {403, by_policy},
       {403, "bodyless_method_body"},
       of_request},
      {unusable_edit, Side::decider, denied, "unusable_verdict", {403, by_policy}, {403, "denied"}, of_request},
      {plaintext_header_set,
       Side::decider,
       denied,
       "unusable_verdict",
       {403, by_policy},
       {403, "plaintext_header_set"},
       of_request},
      {lookup_failed, Side::upstream, failed, "lookup", {502}, {502}},
      {dial_failed, Side::upstream, failed, "dial", {502}, {502}},
      {tls_failed, Side::upstream, failed, "tls", {502}, {502}},
      {parent_unlisted, Side::upstream, failed, "parent", {502}, {403, "host_not_allowed"}},
      {parent_refused, Side::upstream, failed, "parent", {502}, {403, "parent_refused"}},
      {parent_unavailable, Side::upstream, failed, "parent", {502}, {502, "parent_unavailable"}},
      {bad_response, Side::upstream, failed, "response", {502}, {502}},
      {client_tls_failed, Side::client, failed, "client_tls"},
      {origin_reset, Side::upstream, cut, "origin_reset"},
      {idle, Side::proxy, cut, "idle"},
      {revoked, Side::policy, cut, "revoked"},
      {shutdown, Side::proxy, cut, "shutdown"},
      {out_of_memory, Side::proxy, cut, "out_of_memory"},
  });
}();

static_assert(cause_table.size() == cause_count &&
              std::ranges::adjacent_find(cause_table, std::greater_equal(), &CauseInfo::cause) == cause_table.end());

}  // namespace

const CauseInfo& info_of(Cause cause) { return cause_table[std::to_underlying(cause)]; }

std::string_view name_of(Ending ending) {
  constexpr std::array names{"completed", "denied", "failed", "cut", "cancelled"};
  return names[std::to_underlying(ending)];
}

}  // namespace srt
