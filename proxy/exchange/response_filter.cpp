#include "proxy/exchange/response_filter.hpp"

#include "proxy/exchange/refusal_answer.hpp"

namespace srt {

constexpr std::size_t max_hidden_head = 4 * http::max_response_head;

void ResponseFilter::expect_body(const http::Head& response, bool from_stream) {
  if (for_fields_.empty()) return;
  bool coded = false;
  response.for_each_item("content-encoding", [&](std::string_view coding) {
    coded = coded || (!coding.empty() && !equal_ignoring_case(coding, "identity"));
  });
  if (coded) return;
  for_body_ = for_fields_;
  if (from_stream && response.is_grpc()) for_body_.follow_grpc_messages();
}

OrRefusal<> ResponseFilter::apply(http::Head& response) {
  http::remove_hop_by_hop(response);
  std::erase_if(response.fields, [&](const Field& field) {
    return policy_.strips(field.name) || is_reserved_field(field.name, dialect_);
  });
  return for_fields_.empty() ? OrRefusal<>() : hide_credentials(response);
}

// A field whose name holds a secret is dropped.
OrRefusal<> ResponseFilter::hide_credentials(http::Head& response) {
  std::size_t size = 0;
  const auto fits = [&](std::string_view text) {
    size += text.size();
    return size <= max_hidden_head;
  };
  const auto hide = [&](std::string& text) {
    const auto hidden = for_fields_.pass(text, /*last=*/true);
    if (!hidden || !fits(*hidden)) return false;
    if (*hidden != text && has_control(*hidden)) return false;
    text = *hidden;
    return true;
  };
  const auto unfit = [] { return refuse(Cause::bad_response, "the stand-ins do not fit in the response's head"); };
  if (!hide(response.phrase)) return unfit();
  for (Field& field : std::exchange(response.fields, {})) {
    const auto name = for_fields_.pass(field.name, /*last=*/true);
    if (!name || !fits(*name)) return unfit();
    if (*name != field.name) continue;
    if (!hide(field.value)) return unfit();
    response.fields.push_back(std::move(field));
  }
  return {};
}

}  // namespace srt
