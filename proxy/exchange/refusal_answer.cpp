#include "proxy/exchange/refusal_answer.hpp"

#include <fmt/core.h>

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
  std::string_view marker;  // The value of X-Proxy-Error; failures have none.
};

Shape shape_of(Cause cause) {
  switch (cause) {
    case Cause::client_left:
    case Cause::unparsable: return {400};
    case Cause::head_too_large: return {431};
    case Cause::bad_request: return {400, by_policy};
    case Cause::unknown_expectation: return {417};
    case Cause::malformed_host:
    case Cause::deny_list:
    case Cause::not_listed: return {403, by_list};
    default: return is_failure(cause) ? Shape{502} : Shape{403, by_policy};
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

Answer answer_for(const Refusal& refusal, std::string_view host, bool in_phrase) {
  const Shape shape = shape_of(refusal.cause);
  const std::string reason = cleaned(refusal.reason, max_reason);
  std::string body = reason + '\n';
  if (shape.marker == by_list) body = "Connection blocked by network allowlist";
  if (refusal.cause == Cause::address_check) body = fmt::format("Connection to {} blocked: {}\n", host, reason);

  http::Head head = http::text_response(shape.status, body.size());
  if (!shape.marker.empty()) head.fields.push_back({"X-Proxy-Error", std::string(shape.marker)});
  if (in_phrase && shape.status == 403 && !reason.empty()) head.phrase = in_ascii(reason);
  return {std::move(head), std::move(body)};
}

}  // namespace srt
