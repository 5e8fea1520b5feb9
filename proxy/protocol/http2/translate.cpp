#include "proxy/protocol/http2/translate.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace srt::http2 {
namespace {

using http::Framing;
using http::Head;
using http::malformed;

bool belongs_to_connection(const Field& field) {
  constexpr std::array<std::string_view, 5> names = {"connection", "keep-alive", "proxy-connection",
                                                     "transfer-encoding", "upgrade"};
  return std::ranges::count(names, field.name) > 0 ||
         (field.name == "te" && !equal_ignoring_case(field.value, "trailers"));
}

Parsed<void> check(const Fields& fields) {
  for (const Field& field : fields) {
    if (!is_token(field.name) || field.name != lowered(field.name)) return malformed("invalid field name");
    if (has_control(field.value) || trimmed(field.value) != field.value) return malformed("invalid field value");
    if (belongs_to_connection(field)) return malformed("a field that belongs to an HTTP/1.1 connection");
  }
  return {};
}

// Removes it from among the pseudo-fields at the front. One that is repeated or out of place stays, for check() to
// find.
std::optional<std::string> take_pseudo(Fields& fields, std::string_view name) {
  const auto end = std::ranges::find_if(fields, [](const Field& field) { return !field.name.starts_with(':'); });
  const auto found = std::ranges::find(fields.begin(), end, name, &Field::name);
  if (found == end) return std::nullopt;
  std::string value = std::move(found->value);
  fields.erase(found);
  return value;
}

Parsed<void> read_framing(Head& head, bool has_body) {
  if (head.count("content-length") > 1) return malformed("more than one Content-Length");
  if (const std::string* length = head.find("content-length")) {
    head.content_length = parse_unsigned(*length);
    if (!head.content_length) return malformed("invalid Content-Length");
  }
  if (has_body) head.framing = head.content_length ? Framing::length : Framing::chunked;
  return {};
}

bool is_word(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_visible); }

Parsed<void> settle_host(Head& head, std::optional<std::string> authority) {
  if (!authority) return {};
  if (!is_word(*authority) || authority->contains('@')) return malformed("invalid :authority");
  const std::string* host = head.find("host");
  if (host != nullptr && !equal_ignoring_case(*host, *authority)) return malformed("Host differs from :authority");
  if (host == nullptr) head.fields.insert(head.fields.begin(), {"host", std::move(*authority)});
  return {};
}

// HTTP/2 lets a client split the field, so that it compresses better (RFC 9113, section 8.2.3).
void join_cookies(Fields& fields) {
  const auto first = std::ranges::find(fields, "cookie", &Field::name);
  if (first == fields.end()) return;
  const auto join = [&](const Field& field) {
    if (field.name == "cookie" && !field.value.empty()) first->value.append("; ").append(field.value);
    return field.name == "cookie";
  };
  fields.erase(std::remove_if(first + 1, fields.end(), join), fields.end());
}

void append_regular(Fields& out, const Fields& fields) {
  for (const Field& field : fields) {
    out.push_back({lowered(field.name), std::string(trimmed(field.value))});
    if (belongs_to_connection(out.back()) || out.back().name == "host") out.pop_back();
  }
}

}  // namespace

Parsed<Head> request_from(Fields fields, bool has_body, bool secure) {
  Head head{.method = take_pseudo(fields, ":method").value_or("")};
  const auto scheme = take_pseudo(fields, ":scheme");
  auto authority = take_pseudo(fields, ":authority");
  head.target = take_pseudo(fields, ":path").value_or("");
  if (auto checked = check(fields); !checked) return failure_of(checked);
  head.fields = std::move(fields);

  if (!is_token(head.method)) return malformed("invalid method");
  if (head.method == "CONNECT") return malformed("CONNECT inside a tunnel");
  if (secure && scheme != "https") return malformed("the scheme is not https");
  if (!is_word(head.target) || (!head.target.starts_with('/') && head.target != "*")) {
    return malformed("invalid target");
  }
  if (auto settled = settle_host(head, std::move(authority)); !settled) return failure_of(settled);
  if (auto framing = read_framing(head, has_body); !framing) return failure_of(framing);
  if (!has_body && head.content_length > 0) return malformed("the body is shorter than its Content-Length");
  if (head.content_length == 0) head.framing = Framing::no_body;  // Though an empty frame is still to end the stream.
  // HTTP/1.1 servers may insist on a length where a body is usual.
  if (!has_body && (head.method == "POST" || head.method == "PUT" || head.method == "PATCH")) head.content_length = 0;
  join_cookies(head.fields);
  return head;
}

Parsed<Head> response_from(Fields fields, bool has_body, bool answers_head) {
  const std::string digits = take_pseudo(fields, ":status").value_or("");
  const auto status = parse_unsigned(digits);
  if (digits.size() != 3 || !status || *status < 100 || *status == 101) return malformed("invalid status");
  if (auto checked = check(fields); !checked) return failure_of(checked);
  Head head{.status = static_cast<int>(*status), .fields = std::move(fields)};
  const bool may_have_body = !answers_head && head.status >= 200 && head.status != 204 && head.status != 304;
  if (auto framing = read_framing(head, has_body && may_have_body); !framing) return failure_of(framing);
  return head;
}

Parsed<Fields> trailers_from(Fields fields) {
  if (auto checked = check(fields); !checked) return failure_of(checked);
  if (!std::ranges::all_of(fields, http::may_be_trailer, &Field::name)) {
    return malformed("a framing field or Host as a trailer");
  }
  return fields;
}

Fields fields_of(const Head& head) {
  Fields fields;
  fields.reserve(head.fields.size() + 5);
  if (head.status != 0) {
    fields.push_back({":status", std::to_string(head.status)});
  } else {
    fields.push_back({":method", head.method});
    fields.push_back({":scheme", "https"});
    if (const std::string* host = head.find("host")) fields.push_back({":authority", *host});
    fields.push_back({":path", head.target});
  }
  append_regular(fields, head.fields);
  if (head.content_length) fields.push_back({"content-length", std::to_string(*head.content_length)});
  return fields;
}

Fields fields_of(const Fields& trailers) {
  Fields fields;
  append_regular(fields, trailers);
  return fields;
}

}  // namespace srt::http2
