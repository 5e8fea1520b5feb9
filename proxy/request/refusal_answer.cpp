#include "proxy/request/refusal_answer.hpp"

#include "base/format.hpp"
#include "base/utf8.hpp"
#include "policy/percent.hpp"
#include "policy/violation.hpp"
#include "proxy/protocol/http/serialise.hpp"
#include "proxy/request/aws_error.hpp"

namespace srt {
namespace {

constexpr std::size_t max_reason = 500;
std::string in_ascii(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t c = take_code_point(text).value_or(replacement_character);
    result += c < 0x80 ? static_cast<char>(c) : '?';
  }
  return result;
}

std::string explanation(Cause cause, std::string_view host, const std::string& reason) {
  if (cause == Cause::address_check) return fmt::format("Connection to {} blocked: {}", host, reason);
  if (cause == Cause::opaque_tunnel) return "The proxy could not read this traffic: " + reason;
  return reason;
}

// Programs match the first words, which say all that the lists' own two reasons do.
std::string body_for_lists(std::string_view reason) {
  constexpr std::string_view words = "Connection blocked by network allowlist";
  const bool says_more = !reason.empty() && reason != reason_if_unlisted && reason != reason_if_denied;
  return says_more ? fmt::format("{}: {}\n", words, reason) : std::string(words);
}

Fields grpc_error(int status, std::string_view message) {
  enum Code : std::uint8_t { invalid_argument = 3, permission_denied = 7, exhausted = 8, unavailable = 14 };
  Code code = status >= 500 ? unavailable : permission_denied;
  if (status == 400) code = invalid_argument;
  if (status == 429) code = exhausted;
  const auto is_plain = [](char c) { return c == ' ' || (is_visible(c) && c != '%'); };
  return {{"grpc-status", std::to_string(code)}, {"grpc-message", percent_encoded(trimmed(message), is_plain)}};
}

}  // namespace

RefusalAnswer answer_for(const Refusal& refusal, const http::Head& request, std::string_view host,
                         const Dialect& dialect) {
  const bool deny_reason = dialect.markers == Dialect::Markers::deny_reason;
  CauseInfo::Answer shape = deny_reason ? info_of(refusal.cause).answer_with_decider : info_of(refusal.cause).answer;
  if (refusal.status != 0) shape.status = refusal.status;
  // The protocol has already held a decider's reason to its own limits.
  const std::string reason = refusal.cause == Cause::decider ? refusal.reason : cleaned(refusal.reason, max_reason);
  const std::string message = explanation(refusal.cause, host, reason);
  auto aws = aws_error_for(request, shape.status, message);
  std::string body = aws                                ? std::move(aws->body)
                     : shape.marker == allowlist_marker ? body_for_lists(reason)
                                                        : message + '\n';

  http::Head head = http::text_response(shape.status, body.size());
  if (aws) head.fields = std::move(aws->fields);
  if (request.is_grpc()) std::ranges::move(grpc_error(shape.status, message), std::back_inserter(head.fields));
  if (!shape.marker.empty()) {
    head.fields.push_back({deny_reason ? "X-Deny-Reason" : "X-Proxy-Error", std::string(shape.marker)});
  }
  if (refusal.cause == Cause::login_required) {
    head.fields.push_back({"Proxy-Authenticate", R"(Basic realm="srt-proxy")"});
  }
  // Many clients show only the status line. HTTP/2 has no phrase, and the answer to HEAD no body.
  if (!reason.empty()) head.phrase = in_ascii(reason);
  if (!reason.empty() && !deny_reason) head.fields.push_back({"X-Proxy-Reason", head.phrase});
  return {std::move(head), std::move(body)};
}

void make_trailers_only(RefusalAnswer& answer) {
  answer.head = {.status = 200, .fields = std::move(answer.head.fields)};
  answer.head.set("Content-Type", "application/grpc");
  answer.body.clear();
}

bool is_reserved_field(std::string_view name, const Dialect& dialect) {
  return dialect.markers == Dialect::Markers::deny_reason &&
         (equal_ignoring_case(name, "x-deny-reason") || equal_ignoring_case(name, "x-proxy-error"));
}

}  // namespace srt
