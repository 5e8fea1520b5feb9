#include "proxy/protocol/http/parser.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace srt::http {
namespace {

using Checked = std::expected<void, ParseError>;

constexpr llhttp_settings_t no_callbacks{};

constexpr std::string_view version_prefix = "HTTP/";

Checked parse_version(std::string_view number, Head& head) {
  head.is_1_0 = number == "1.0";
  if (!head.is_1_0 && number != "1.1") return malformed("the version is neither HTTP/1.1 nor HTTP/1.0");
  return {};
}

Checked parse_target_and_version(std::string_view line, Head& head) {
  head.target = take_until(line, ' ');
  if (head.target.empty() || !std::ranges::all_of(head.target, is_visible)) return malformed("invalid target");
  if (!line.starts_with(version_prefix)) return malformed("not HTTP");
  return parse_version(line.substr(version_prefix.size()), head);
}

Checked parse_status_line(std::string_view line, Head& head) {
  if (!starts_with_ignoring_case(line, version_prefix)) return malformed("not HTTP");
  const auto version = take_until(line, ' ').substr(version_prefix.size());
  line = trimmed(line);
  const std::string_view digits(line.begin(), std::ranges::find_if_not(line, is_digit));
  const auto status = parse_unsigned(digits);
  if (digits.size() != 3 || !status || *status < 100) return malformed("invalid status");
  head.status = static_cast<int>(*status);
  head.phrase = trimmed(line.substr(digits.size()));
  return parse_version(version, head);
}

bool declares_framing(std::string_view name) {
  return equal_ignoring_case(name, "content-length") || equal_ignoring_case(name, "transfer-encoding");
}

// Clients disagree on where a body ends if its framing is folded.
Checked unfold(std::string_view line, Fields& fields) {
  if (fields.empty() || declares_framing(fields.back().name)) return malformed("an ambiguous folded line");
  std::string& value = fields.back().value;
  line = trimmed(line);
  if (!value.empty() && !line.empty()) value += ' ';
  value += line;
  return {};
}

// It may be said more than once, in several fields or as a list, if it is always the same.
Checked read_length(std::string_view list, Head& head) {
  if (list.empty() || list.ends_with(',')) return malformed("invalid Content-Length");
  while (!list.empty()) {
    const auto length = parse_unsigned(trimmed(take_until(list, ',')));
    if (!length) return malformed("invalid Content-Length");
    if (head.content_length.value_or(*length) != *length) return malformed("Content-Lengths that differ");
    head.content_length = length;
    head.framing = *length > 0 ? Framing::length : Framing::no_body;
  }
  return {};
}

// A name such as `X Name`, or the transfer coding that RFC 2616 had for none.
bool is_meaningless(const Field& field) {
  return !is_token(field.name) ||
         (equal_ignoring_case(field.name, "transfer-encoding") && equal_ignoring_case(field.value, "identity"));
}

Checked read_coding(std::string_view coding, Head& head) {
  if (head.is_1_0) return malformed("Transfer-Encoding in HTTP/1.0");
  if (!equal_ignoring_case(coding, "chunked")) return malformed("unknown transfer coding");
  head.framing = Framing::chunked;
  return {};
}

// Sets the framing that the fields declare, if they declare only one.
Checked read_framing(Head& head, bool length_may_repeat) {
  for (const auto& [name, value] : head.fields) {
    if (!declares_framing(name)) continue;
    const bool is_length = equal_ignoring_case(name, "content-length");
    const bool repeats = head.content_length || (is_length && value.contains(','));
    if (head.framing == Framing::chunked || (repeats && !(is_length && length_may_repeat))) {
      return malformed("more than one Content-Length or Transfer-Encoding");
    }
    if (auto read = is_length ? read_length(value, head) : read_coding(value, head); !read) return read;
  }
  return {};
}

Checked frame_request(Head& head) {
  if (auto framing = read_framing(head, /*length_may_repeat=*/false); !framing) return framing;
  if (head.method == "CONNECT" && head.framing != Framing::no_body) return malformed("CONNECT with a body");
  return {};
}

// A connection is not used again after a mend that its origin might see otherwise.
Checked frame_response(Head& head, bool bodyless) {
  if (std::erase_if(head.fields, is_meaningless) > 0) head.keep_alive = false;
  const Checked framing = read_framing(head, /*length_may_repeat=*/true);
  if (!bodyless && head.status >= 200 && head.status != 204 && head.status != 304) {
    if (head.framing == Framing::no_body && !head.content_length) head.framing = Framing::until_close;
    return framing;
  }
  head.framing = Framing::no_body;
  if (framing || head.status < 200) return framing;
  std::erase_if(head.fields, [](const Field& field) { return declares_framing(field.name); });
  head.content_length.reset();
  head.keep_alive = false;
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
  if (kind_ == Kind::request) llhttp_init(&llhttp_, HTTP_REQUEST, &no_callbacks);
  bodyless_ = bodyless;
  trailers_.clear();
  enter(kind_ == Kind::request ? State::method : State::start_line, max_head_);
}

void Parser::enter(State state, std::uint64_t allowance) {
  state_ = state;
  allowance_ = allowance;
}

std::expected<std::optional<Head>, ParseError> Parser::read_head(std::string_view& input) {
  while (in_head()) {
    if (input.empty()) return std::nullopt;
    if (auto read = state_ == State::method ? read_method(input) : read_line(input); !read) return failure_of(read);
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
  if (mends()) return {};
  const auto code = llhttp_execute(&llhttp_, bytes.data(), bytes.size());
  if (code == HPE_OK || code == HPE_PAUSED_UPGRADE) return {};
  return malformed(llhttp_get_error_reason(&llhttp_));
}

Checked Parser::take(std::string_view& input, std::size_t count) {
  if (count > allowance_) return std::unexpected(ParseError{"too large", /*too_large=*/in_head()});
  input.remove_prefix(count);
  allowance_ -= count;
  return {};
}

// llhttp knows only a list of methods. CONNECT alone changes the grammar of what follows, so GET stands for all others.
Checked Parser::read_method(std::string_view& input) {
  if (head_.method.empty() && (input.starts_with('\r') || !partial_line_.empty())) return read_line(input);
  const auto space = input.find(' ');
  const auto part = input.substr(0, space);
  if (part.empty() ? head_.method.empty() : !is_token(part)) return malformed("invalid method");
  if (auto taken = take(input, space == std::string_view::npos ? part.size() : space + 1); !taken) return taken;
  head_.method += part;
  if (space == std::string_view::npos) return {};
  state_ = State::start_line;
  return show_llhttp(head_.method == "CONNECT" ? "CONNECT " : "GET ");
}

Checked Parser::read_line(std::string_view& input) {
  const auto newline = input.find('\n');
  std::string_view line = input.substr(0, newline == std::string_view::npos ? newline : newline + 1);
  if (auto taken = take(input, line.size()); !taken) return taken;
  if (auto agreed = show_llhttp(line); !agreed) return agreed;
  if (newline == std::string_view::npos) return hold_part_of_line(line);

  std::string joined;
  if (!partial_line_.empty()) line = joined = std::exchange(partial_line_, {}).append(line);
  const bool bare = !line.ends_with("\r\n");
  // Some would take a bare LF for a part of a chunk's extension.
  if (bare && (!mends() || (state_ == State::chunk_size && line.contains(';')))) {
    return malformed("a line ends in a bare LF");
  }
  line.remove_suffix(bare ? 1 : 2);
  if (has_control(line)) return malformed("a control character in a line");
  return on_line(line);
}

// What can never become a line is refused now, since its sender may be waiting for us.
Checked Parser::hold_part_of_line(std::string_view part) {
  if (partial_line_.ends_with('\r') || has_control(part.substr(0, part.size() - (part.ends_with('\r') ? 1 : 0)))) {
    return malformed("a control character in a line");
  }
  partial_line_ += part;
  if (state_ != State::start_line || kind_ == Kind::request) return {};
  const auto start = std::string_view(partial_line_).substr(0, version_prefix.size());
  if (!starts_with_ignoring_case(version_prefix, start)) return malformed("not HTTP");
  return {};
}

Checked Parser::on_line(std::string_view line) {
  switch (state_) {
    case State::method: return {};  // Old clients end a body with an extra CRLF.
    case State::start_line:
      state_ = State::field;
      return kind_ == Kind::request ? parse_target_and_version(line, head_) : parse_status_line(line, head_);
    case State::field: return line.empty() ? on_end_of_head() : on_field(line);
    case State::chunk_size: return on_chunk_size(line);
    case State::chunk_end:
      if (!line.empty()) return malformed("a chunk is longer than its size");
      enter(State::chunk_size, max_chunk_line);
      return {};
    case State::trailer:
      if (!line.empty()) return on_trailer(line);
      std::erase_if(trailers_, is_meaningless);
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

Checked Parser::add_field(std::string_view line, Fields& fields) {
  if (mends() && (line.starts_with(' ') || line.starts_with('\t'))) return unfold(line, fields);
  const auto colon = line.find(':');
  const auto name = mends() ? trimmed(line.substr(0, colon)) : line.substr(0, colon);
  if (colon == std::string_view::npos || name.empty() || (!mends() && !is_token(name)))
    return malformed("invalid or folded field");
  // If the origin did not mean it as framing, the rest of this body must not pass for the next response.
  if (name.size() < colon && declares_framing(name)) head_.keep_alive = false;
  fields.emplace_back(std::string(name), std::string(trimmed(line.substr(colon + 1))));
  return {};
}

Checked Parser::on_end_of_head() {
  if (auto framed = mends() ? frame_response(head_, bodyless_) : frame_request(head_); !framed) return framed;
  head_.keep_alive = head_.keep_alive && wants_keep_alive(head_);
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
  const auto digits = take_until(line, ';');
  const auto size = parse_unsigned(mends() ? digits.substr(0, digits.find_last_not_of(" \t") + 1) : digits, 16);
  if (!size) return malformed("invalid chunk size");
  enter(*size > 0 ? State::chunk_data : State::trailer, *size > 0 ? *size : max_trailers);
  return {};
}

}  // namespace srt::http
