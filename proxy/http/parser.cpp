#include "proxy/http/parser.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace srt::http {
namespace {

using Checked = std::expected<void, ParseError>;

constexpr llhttp_settings_t no_callbacks{};

Checked parse_version(std::string_view text, Head& head) {
  head.is_1_0 = text == "HTTP/1.0";
  if (!head.is_1_0 && text != "HTTP/1.1") return malformed("the version is neither HTTP/1.1 nor HTTP/1.0");
  return {};
}

Checked parse_request_line(std::string_view line, Head& head) {
  head.method = take_until(line, ' ');
  head.target = take_until(line, ' ');
  if (!is_token(head.method)) return malformed("invalid method");
  if (head.target.empty() || !std::ranges::all_of(head.target, is_visible)) return malformed("invalid target");
  return parse_version(line, head);
}

Checked parse_status_line(std::string_view line, Head& head) {
  const auto version = take_until(line, ' ');
  const auto digits = take_until(line, ' ');
  const auto status = parse_unsigned(digits);
  if (digits.size() != 3 || !status || *status < 100) return malformed("invalid status");
  head.status = static_cast<int>(*status);
  head.phrase = line;
  return parse_version(version, head);
}

Checked add_field(std::string_view line, Fields& fields) {
  const auto colon = line.find(':');
  if (colon == std::string_view::npos || !is_token(line.substr(0, colon))) return malformed("invalid or folded field");
  fields.emplace_back(std::string(line.substr(0, colon)), std::string(trimmed(line.substr(colon + 1))));
  return {};
}

// Sets the framing that the fields declare, if they declare exactly one.
Checked read_framing(Head& head) {
  const std::size_t declarations = head.count("content-length") + head.count("transfer-encoding");
  if (declarations > 1) return malformed("more than one Content-Length or Transfer-Encoding");
  if (declarations == 0) return {};
  if (const std::string* length = head.find("content-length")) {
    head.content_length = parse_unsigned(*length);
    if (!head.content_length) return malformed("invalid Content-Length");
    head.framing = *head.content_length > 0 ? Framing::length : Framing::no_body;
    return {};
  }
  if (head.is_1_0) return malformed("Transfer-Encoding in HTTP/1.0");
  if (!equal_ignoring_case(*head.find("transfer-encoding"), "chunked")) return malformed("unknown transfer coding");
  head.framing = Framing::chunked;
  return {};
}

bool wants_keep_alive(const Head& head) {
  bool says_close = false;
  bool says_keep = false;
  const auto note = [&](std::string_view item) {
    says_close = says_close || equal_ignoring_case(item, "close");
    says_keep = says_keep || equal_ignoring_case(item, "keep-alive");
  };
  head.for_each_item("connection", note);
  head.for_each_item("proxy-connection", note);
  return head.framing != Framing::until_close && !says_close && (!head.is_1_0 || says_keep);
}

}  // namespace

Parser::Parser(Kind kind, std::size_t max_head) : max_head_(max_head), kind_(kind) { begin(); }

void Parser::begin(bool bodyless) {
  llhttp_init(&llhttp_, kind_ == Kind::request ? HTTP_REQUEST : HTTP_RESPONSE, &no_callbacks);
  bodyless_ = bodyless;
  trailers_.clear();
  enter(State::start_line, max_head_);
}

void Parser::enter(State state, std::uint64_t allowance) {
  state_ = state;
  allowance_ = allowance;
}

std::expected<std::optional<Head>, ParseError> Parser::read_head(std::string_view& input) {
  while (in_head()) {
    if (input.empty()) return std::nullopt;
    if (auto line = read_line(input); !line) return failure_of(line);
  }
  return std::exchange(head_, {});
}

std::expected<std::string_view, ParseError> Parser::read_body(std::string_view& input) {
  if (state_ == State::endless_body) return std::exchange(input, {});
  while (state_ != State::counted_body && state_ != State::chunk_data) {
    if (input.empty() || complete()) return std::string_view();
    if (auto line = read_line(input); !line) return failure_of(line);
  }
  const auto piece = input.substr(0, allowance_);
  input.remove_prefix(piece.size());
  allowance_ -= piece.size();
  if (state_ == State::chunk_data) {
    if (auto agreed = show_llhttp(piece); !agreed) return failure_of(agreed);
  }
  if (allowance_ == 0) enter(state_ == State::chunk_data ? State::chunk_end : State::complete, max_chunk_line);
  return piece;
}

void Parser::end_of_input() {
  if (state_ == State::endless_body) state_ = State::complete;
}

Checked Parser::show_llhttp(std::string_view bytes) {
  const auto code = llhttp_execute(&llhttp_, bytes.data(), bytes.size());
  if (code == HPE_OK || code == HPE_PAUSED_UPGRADE) return {};
  return malformed(llhttp_get_error_reason(&llhttp_));
}

Checked Parser::read_line(std::string_view& input) {
  const auto newline = input.find('\n');
  std::string_view line = input.substr(0, newline == std::string_view::npos ? newline : newline + 1);
  if (line.size() > allowance_) return std::unexpected(ParseError{"too large", /*too_large=*/in_head()});
  input.remove_prefix(line.size());
  allowance_ -= line.size();
  if (auto agreed = show_llhttp(line); !agreed) return agreed;

  if (newline == std::string_view::npos) {
    partial_line_ += line;
    return {};
  }
  std::string joined;
  if (!partial_line_.empty()) line = joined = std::exchange(partial_line_, {}).append(line);
  if (!line.ends_with("\r\n")) return malformed("a line ends in a bare LF");
  line.remove_suffix(2);
  if (has_control(line)) return malformed("a control character in a line");
  return on_line(line);
}

Checked Parser::on_line(std::string_view line) {
  switch (state_) {
    case State::start_line:
      if (line.empty() && kind_ == Kind::request) return {};  // Old clients end a body with an extra CRLF.
      state_ = State::field;
      return kind_ == Kind::request ? parse_request_line(line, head_) : parse_status_line(line, head_);
    case State::field: return line.empty() ? on_end_of_head() : on_field(line);
    case State::chunk_size: return on_chunk_size(line);
    case State::chunk_end:
      if (!line.empty()) return malformed("a chunk is longer than its size");
      enter(State::chunk_size, max_chunk_line);
      return {};
    case State::trailer:
      if (!line.empty()) return on_trailer(line);
      state_ = State::complete;
      return {};
    default: return malformed("a line where none belongs");
  }
}

Checked Parser::on_field(std::string_view line) {
  if (head_.fields.size() == max_fields) return std::unexpected(ParseError{"too many fields", /*too_large=*/true});
  head_.fields.reserve(12);
  return add_field(line, head_.fields);
}

Checked Parser::on_end_of_head() {
  if (auto framing = read_framing(head_); !framing) return framing;
  if (kind_ == Kind::response) {
    if (head_.framing == Framing::no_body && !head_.content_length) head_.framing = Framing::until_close;
    if (bodyless_ || head_.status < 200 || head_.status == 204 || head_.status == 304) head_.framing = Framing::no_body;
  } else if (head_.method == "CONNECT" && head_.framing != Framing::no_body) {
    return malformed("CONNECT with a body");
  }
  head_.keep_alive = wants_keep_alive(head_);
  switch (head_.framing) {
    case Framing::no_body: enter(State::complete, 0); break;
    case Framing::length: enter(State::counted_body, *head_.content_length); break;
    case Framing::chunked: enter(State::chunk_size, max_chunk_line); break;
    case Framing::until_close: enter(State::endless_body, 0); break;
  }
  return {};
}

Checked Parser::on_trailer(std::string_view line) {
  if (auto added = add_field(line, trailers_); !added) return added;
  if (!may_be_trailer(trailers_.back().name)) return malformed("a framing field or Host as a trailer");
  return {};
}

Checked Parser::on_chunk_size(std::string_view line) {
  const auto size = parse_unsigned(take_until(line, ';'), 16);
  if (!size) return malformed("invalid chunk size");
  enter(*size > 0 ? State::chunk_data : State::trailer, *size > 0 ? *size : max_trailers);
  return {};
}

}  // namespace srt::http
