#pragma once

#include <cstdint>
#include <string_view>

namespace srt {

// Why a client does not get all that it asked for.
enum class Cause : std::uint8_t {
  // What the client sent.
  unparsable,
  head_too_large,
  bad_request,
  unknown_expectation,
  client_left,
  // Who the client is, and how much it has already.
  bad_handshake,
  no_workload,
  login_required,
  connection_limit,
  rate_limit,
  name_limit,
  buffer_limit,
  upload_limit,
  body_limit,
  // The policy, on a connection.
  malformed_host,
  deny_list,
  connection_rule,
  not_listed,
  address_check,
  server_name,
  opaque_tunnel,
  too_many_tunnels,
  // The policy, on a request.
  ambiguous_target,
  method_refused,
  misdirected,
  request_rule,
  request_not_listed,
  tunnel_required,
  credential,
  missing_secret,
  signature,
  // The decider, and what came of its verdict.
  decider,
  decider_unavailable,
  bodyless_method_body,
  unusable_edit,
  plaintext_header_set,
  // Nothing here forbade it, but it failed.
  lookup_failed,
  dial_failed,
  tls_failed,
  parent_unlisted,
  parent_refused,
  parent_unavailable,
  bad_response,
  client_tls_failed,
  // It was under way, and was cut.
  origin_reset,
  idle,
  revoked,
  shutdown,
  out_of_memory,
};

inline constexpr std::size_t cause_count = static_cast<std::size_t>(Cause::out_of_memory) + 1;

// How a request or a tunnel ends. Only the first has no cause.
enum class Ending : std::uint8_t { completed, denied, failed, cut, cancelled };

// All that follows from a cause. Answers, audit lines, metrics and violations are made from this.
struct CauseInfo {
  enum class Side : std::uint8_t { client, policy, decider, upstream, proxy };
  enum class Violation : std::uint8_t { none, of_host, of_request };
  struct Answer {
    int status = 0;           // 0 if the decider chooses it, or none is sent.
    std::string_view marker;  // The value of the header that says why.
  };

  Cause cause;
  Side side;
  Ending ending;
  std::string_view label;  // In the audit log and the metrics.
  Answer answer;
  Answer answer_with_decider;
  Violation violation = Violation::none;
  bool closes_connection = false;  // What follows on it is not to be trusted.
};

inline constexpr std::string_view allowlist_marker = "blocked-by-allowlist";

[[nodiscard]] const CauseInfo& info_of(Cause cause);
[[nodiscard]] inline std::string_view name_of(Cause cause) { return info_of(cause).label; }
[[nodiscard]] inline bool is_failure(Cause cause) { return info_of(cause).ending == Ending::failed; }
[[nodiscard]] std::string_view name_of(Ending ending);

}  // namespace srt
