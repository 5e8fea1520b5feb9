#pragma once

#include <cstdint>
#include <expected>
#include <memory>
#include <string>
#include <string_view>

#include "policy/host.hpp"

namespace srt {

// Why a client does not get what it asked for. Answers, violations and metrics are all derived from this.
enum class Cause : std::uint8_t {
  // What the client sent.
  unparsable,
  head_too_large,
  bad_request,
  unknown_expectation,
  client_left,
  // Who the client is, and how much it has already.
  bad_entry,
  no_workload,
  login_required,
  connection_limit,
  rate_limit,
  buffer_limit,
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
};
inline constexpr std::size_t cause_count = static_cast<std::size_t>(Cause::bad_response) + 1;

[[nodiscard]] constexpr bool is_failure(Cause cause) { return cause >= Cause::lookup_failed; }

// As in metric labels.
[[nodiscard]] std::string_view name_of(Cause cause);

struct Question;

struct Refusal {
  Cause cause;
  std::string reason;                        // For the client to read.
  std::string rule;                          // The settings entry that decided, if one did.
  int status = 0;                            // If the decider chose one.
  std::shared_ptr<const Question> question;  // If an answer could change it.
};

template <class T = void>
using OrRefusal = std::expected<T, Refusal>;

[[nodiscard]] inline std::unexpected<Refusal> refuse(Cause cause, std::string reason, std::string rule = {}) {
  return std::unexpected(Refusal{cause, std::move(reason), std::move(rule)});
}

struct Admission {
  Destination destination;
  std::string_view rule;  // Owned by the policy that admitted it.
  bool unlisted = false;  // Only report mode let it through.
};

using Decision = OrRefusal<Admission>;

}  // namespace srt
