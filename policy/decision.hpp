#pragma once

#include <cstdint>
#include <expected>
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
  // The policy.
  malformed_host,
  deny_list,
  not_listed,
  address_check,
  // Nothing forbade it, but it failed.
  lookup_failed,
  dial_failed,
  bad_response,
};
inline constexpr std::size_t cause_count = static_cast<std::size_t>(Cause::bad_response) + 1;

[[nodiscard]] constexpr bool is_failure(Cause cause) { return cause >= Cause::lookup_failed; }

// As in metric labels.
[[nodiscard]] constexpr std::string_view name_of(Cause cause) {
  switch (cause) {
    case Cause::unparsable:
    case Cause::head_too_large:
    case Cause::bad_request:
    case Cause::unknown_expectation: return "bad_request";
    case Cause::client_left: return "client_left";
    case Cause::malformed_host: return "malformed_host";
    case Cause::deny_list: return "deny_list";
    case Cause::not_listed: return "not_listed";
    case Cause::address_check: return "address_check";
    case Cause::lookup_failed: return "lookup";
    case Cause::dial_failed: return "dial";
    case Cause::bad_response: return "response";
  }
  return "unknown";
}

struct Refusal {
  Cause cause;
  std::string reason;  // For the client to read.
  std::string rule;    // The settings entry that decided, if one did.
};

template <class T = void>
using OrRefusal = std::expected<T, Refusal>;

[[nodiscard]] inline std::unexpected<Refusal> refuse(Cause cause, std::string reason, std::string rule = {}) {
  return std::unexpected(Refusal{cause, std::move(reason), std::move(rule)});
}

struct Admission {
  Destination destination;
  std::string_view rule;  // Owned by the policy that admitted it.
};

using Decision = OrRefusal<Admission>;

}  // namespace srt
