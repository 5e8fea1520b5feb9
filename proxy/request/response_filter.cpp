#include "proxy/request/response_filter.hpp"

#include "proxy/credentials/coded_body.hpp"
#include "proxy/request/refusal_answer.hpp"

namespace srt {
namespace {

constexpr std::size_t max_hidden_head = 4 * http::max_response_head;

// The codings that a field names, in lower case. Stores keep whatever an uploader wrote there, and these change
// nothing.
std::string codings_in(const http::Head& response, std::string_view field) {
  constexpr auto plain = std::to_array<std::string_view>(
      {"", "identity", "none", "utf-8", "binary", "8bit", "7bit", "utf8", "iso-8859-1", "us-ascii", "aws-chunked"});
  std::string codings;
  response.for_each_item(field, [&](std::string_view item) {
    const std::string name = lowered(item);
    if (std::ranges::count(plain, name) == 0) codings.append(codings.empty() ? "" : ", ").append(name);
  });
  return codings;
}

// The names of the signed fields are in Authorization, or else in the URL.
bool may_sign_range(const http::Head& request) {
  const std::string* authorization = request.find("authorization");
  return (authorization != nullptr ? *authorization : request.target).contains("range");
}

// Its Content-Range is missing if it has several parts.
bool is_range_of_bytes(const http::Head& response) {
  const std::string* range = response.find("content-range");
  return range == nullptr || lowered(*range).contains("bytes");
}

}  // namespace

void ask_for_readable_response(Request& request, std::size_t longest_secret, bool keeps_signature) {
  http::Head& head = request.head;
  if (!keeps_signature) head.set("Accept-Encoding", "identity");
  for (const char* name : {"grpc-accept-encoding", "connect-accept-encoding"}) {
    if (head.find(name) != nullptr) head.set(name, "identity");
  }
  head.remove("sec-websocket-extensions");
  const auto protocols = split(request.upgrade, ',');
  const auto is_websocket = [](std::string_view name) { return equal_ignoring_case(trimmed(name), "websocket"); };
  request.upgrade = std::ranges::any_of(protocols, is_websocket) ? "websocket" : "";
  if (!keeps_signature || !may_sign_range(head)) request.range = WidenedRange::widen(head, longest_secret);
}

OrRefusal<> ResponseFilter::expect_body(http::Head& response, bool from_stream) {
  if (response.framing == http::Framing::no_body) return {};
  std::string coding = codings_in(response, "content-encoding");
  std::string message_coding = codings_in(response, "grpc-encoding") + codings_in(response, "connect-content-encoding");
  if (!coding.empty() && !message_coding.empty()) coding += ", " + message_coding;
  body_is_coded_ = !coding.empty();

  for_body_ = for_fields_;
  if (from_stream && response.is_grpc() && !body_is_coded_) for_body_.follow_grpc_messages();
  if (body_is_coded_) for_codings_.push_back(std::make_unique<CodedBody>(std::move(coding), for_fields_));
  if (!message_coding.empty()) {
    for_codings_.push_back(std::make_unique<CodedMessages>(std::move(message_coding), for_fields_));
  }
  length_matters_ = response.status == 206 || response.has_framed_messages() || !for_codings_.empty();
  if (length_matters_) for_body_.keep_length();
  return response.status == 206 ? expect_part(response) : OrRefusal<>();
}

OrRefusal<> ResponseFilter::expect_part(http::Head& response) {
  const auto part = ContentRange::of(response);
  if (request_.range) {
    auto excerpt = request_.range->narrow(response);
    if (!excerpt) return failure_of(excerpt);
    excerpt_ = *excerpt;
  } else if (asks_for_range(request_.head) && is_range_of_bytes(response)) {
    return unchecked_range();
  }
  if (excerpt_ && excerpt_->is_empty()) for_codings_.clear();
  // What is compressed can be read only from its start.
  if (!for_codings_.empty() && part && part->first > 0) return unchecked_range();
  return {};
}

OrRefusal<> ResponseFilter::expect_switch(const http::Head& response) const {
  if (!hides_credentials() || response.find("sec-websocket-extensions") == nullptr) return {};
  return refuse(Cause::bad_response, "the origin chose a WebSocket extension that was not offered");
}

bool ResponseFilter::try_to_keep_length() {
  if (!length_matters_ && !for_body_.has_equal_lengths()) return false;
  for_body_.keep_length();
  return true;
}

OrRefusal<std::string_view> ResponseFilter::pass_body(std::string_view bytes, bool last) {
  const auto hidden = for_body_.pass(bytes, last);
  if (!hidden) return too_costly_to_hide();
  if (body_is_coded_ && for_body_.has_replaced()) return secret_in_coded_body();
  OrRefusal<std::string_view> passed = *hidden;
  for (const auto& filter : for_codings_) {
    if (passed) passed = filter->pass(*passed, last);
  }
  return passed && excerpt_ ? excerpt_->of(*passed) : passed;
}

bool ResponseFilter::holds_line() const {
  return for_body_.holds_line() || std::ranges::any_of(for_codings_, &StreamFilter::holds_line);
}

OrRefusal<std::string_view> ResponseFilter::release_line() {
  for_body_.release_line();
  for (const auto& filter : for_codings_) filter->release_line();
  return pass_body({}, /*last=*/false);
}

OrRefusal<> ResponseFilter::apply(http::Head& response) {
  http::remove_hop_by_hop(response);
  std::erase_if(response.fields, [&](const Field& field) {
    return request_.policy().strips(field.name) || is_reserved_field(field.name, request_.dialect);
  });
  return hides_credentials() ? hide_in_fields(response) : OrRefusal<>();
}

// A field whose name holds a secret is dropped.
OrRefusal<> ResponseFilter::hide_in_fields(http::Head& response) {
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
  const auto unfit = [] { return refuse(Cause::bad_response, "the sentinels do not fit in the response's head"); };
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
