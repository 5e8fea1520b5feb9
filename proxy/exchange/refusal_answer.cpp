#include "proxy/exchange/refusal_answer.hpp"

#include "base/format.hpp"
#include "base/utf8.hpp"
#include "policy/violation.hpp"
#include "proxy/http/serialise.hpp"

namespace srt {
namespace {

constexpr std::size_t max_reason = 500;
constexpr std::string_view by_list = "blocked-by-allowlist";
constexpr std::string_view by_policy = "blocked-by-sandbox-runtime";

struct Shape {
  int status;
  std::string_view marker;  // Failures have none.
};

Shape with_proxy_error(Cause cause) {
  switch (cause) {
    case Cause::client_left:
    case Cause::unparsable: return {400};
    case Cause::head_too_large: return {431};
    case Cause::bad_request: return {400, by_policy};
    case Cause::unknown_expectation: return {417};
    case Cause::malformed_host:
    case Cause::deny_list:
    case Cause::connection_rule:
    case Cause::not_listed: return {403, by_list};
    case Cause::too_many_tunnels: return {503, "too-many-tunnels"};
    case Cause::ambiguous_target: return {400, "ambiguous-request-target"};
    case Cause::method_refused: return {405, by_policy};
    case Cause::misdirected: return {421, by_policy};
    case Cause::login_required: return {407, "login-required"};
    case Cause::no_workload: return {403, "no-workload"};
    case Cause::rate_limit: return {429, "over-limit"};
    case Cause::connection_limit:
    case Cause::buffer_limit: return {503, "over-limit"};
    default: return is_failure(cause) ? Shape{502} : Shape{403, by_policy};
  }
}

Shape with_deny_reason(const Refusal& refusal) {
  switch (refusal.cause) {
    case Cause::unparsable:
    case Cause::head_too_large:
    case Cause::client_left:
    case Cause::bad_request:
    case Cause::malformed_host:
    case Cause::ambiguous_target: return {400, "bad_request"};
    case Cause::unknown_expectation: return {417, "bad_request"};
    case Cause::deny_list:
    case Cause::connection_rule:
    case Cause::not_listed:
    case Cause::parent_unlisted: return {403, "host_not_allowed"};
    case Cause::address_check: return {403, "address_not_allowed"};
    case Cause::opaque_tunnel: return {403, "opaque_tunnel"};
    case Cause::too_many_tunnels: return {503, "too_many_tunnels"};
    case Cause::method_refused: return {405, "method_refused"};
    case Cause::misdirected: return {421, "misdirected"};
    case Cause::tunnel_required: return {403, "tunnel_required"};
    case Cause::rate_limit: return {429, "over_limit"};
    case Cause::connection_limit:
    case Cause::buffer_limit: return {503, "over_limit"};
    case Cause::decider: return {refusal.status, "decider"};
    case Cause::decider_unavailable: return {503, "decider_unavailable"};
    case Cause::bodyless_method_body: return {403, "bodyless_method_body"};
    case Cause::plaintext_header_set: return {403, "plaintext_header_set"};
    case Cause::parent_refused: return {403, "parent_refused"};
    case Cause::parent_unavailable: return {502, "parent_unavailable"};
    default: return is_failure(refusal.cause) ? Shape{502} : Shape{403, "denied"};
  }
}

std::string in_ascii(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t c = take_code_point(text).value_or(replacement_character);
    result += c < 0x80 ? static_cast<char>(c) : '?';
  }
  return result;
}

}  // namespace

RefusalAnswer answer_for(const Refusal& refusal, std::string_view host, const Dialect& dialect, bool in_phrase) {
  const bool deny_reason = dialect.markers == Dialect::Markers::deny_reason;
  const Shape shape = deny_reason ? with_deny_reason(refusal) : with_proxy_error(refusal.cause);
  // The protocol has already held a decider's reason to its own limits.
  const std::string reason = refusal.cause == Cause::decider ? refusal.reason : cleaned(refusal.reason, max_reason);
  std::string body = reason + '\n';
  if (shape.marker == by_list) body = "Connection blocked by network allowlist";
  if (refusal.cause == Cause::address_check) body = fmt::format("Connection to {} blocked: {}\n", host, reason);
  if (refusal.cause == Cause::opaque_tunnel) body = fmt::format("The proxy could not read this traffic: {}\n", reason);

  http::Head head = http::text_response(shape.status, body.size());
  if (!shape.marker.empty()) {
    head.fields.push_back({deny_reason ? "X-Deny-Reason" : "X-Proxy-Error", std::string(shape.marker)});
  }
  if (refusal.cause == Cause::login_required) {
    head.fields.push_back({"Proxy-Authenticate", R"(Basic realm="srt-proxy")"});
  }
  if (in_phrase && shape.status == 403 && !reason.empty()) head.phrase = in_ascii(reason);
  return {std::move(head), std::move(body)};
}

bool is_reserved_field(std::string_view name, const Dialect& dialect) {
  return dialect.markers == Dialect::Markers::deny_reason &&
         (equal_ignoring_case(name, "x-deny-reason") || equal_ignoring_case(name, "x-proxy-error"));
}

}  // namespace srt
