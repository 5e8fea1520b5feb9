#pragma once

#include <llhttp.h>

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/units.hpp"
#include "proxy/protocol/http/message.hpp"

namespace srt::http {

struct ParseError {
  std::string_view what;  // A constant; never the input.
  bool too_large = false;
};

[[nodiscard]] inline std::unexpected<ParseError> malformed(std::string_view what) {
  return std::unexpected(ParseError{what});
}

// Reads one HTTP/1.x message after another, from bytes that may be split anywhere. A request must satisfy both our
// checks and llhttp's, since either alone would pass something that the next server might read differently. A response
// is mended where it can have only one meaning, which llhttp would refuse.
class Parser {
 public:
  enum class Kind : std::uint8_t { request, response };

  static constexpr std::size_t max_fields = 1024;
  static constexpr std::size_t max_chunk_line = 4 * kib;
  static constexpr std::size_t max_trailers = 16 * kib;

  Parser(Kind kind, std::size_t max_head);

  // Readies the parser for the next message. The answer to HEAD is `bodyless` whatever it declares.
  void begin(bool bodyless = false);

  // Both remove what they have used from the front of `input`.
  [[nodiscard]] std::expected<std::optional<Head>, ParseError> read_head(std::string_view& input);
  // The next piece of the body, as a view into the input. It is empty if only framing was read.
  [[nodiscard]] std::expected<std::string_view, ParseError> read_body(std::string_view& input);

  // The peer has ended the stream in good order, which completes a body that has no other framing.
  void end_of_input();

  [[nodiscard]] Fields take_trailers() { return std::exchange(trailers_, {}); }
  [[nodiscard]] bool started() const {
    return state_ > State::start_line || !head_.method.empty() || !partial_line_.empty();
  }
  [[nodiscard]] bool complete() const { return state_ == State::complete; }

 private:
  enum class State : std::uint8_t {
    method,
    start_line,  // Of a request, what follows the method.
    field,
    counted_body,
    endless_body,
    chunk_size,
    chunk_data,
    chunk_end,
    trailer,
    complete,
  };
  using Checked = std::expected<void, ParseError>;

  [[nodiscard]] bool in_head() const { return state_ <= State::field; }
  [[nodiscard]] bool mends() const { return kind_ == Kind::response; }
  [[nodiscard]] Checked take(std::string_view& input, std::size_t count);
  [[nodiscard]] Checked read_method(std::string_view& input);
  [[nodiscard]] Checked read_line(std::string_view& input);
  [[nodiscard]] Checked hold_part_of_line(std::string_view part);
  [[nodiscard]] Checked on_line(std::string_view line);
  [[nodiscard]] Checked on_field(std::string_view line);
  [[nodiscard]] Checked add_field(std::string_view line, Fields& fields);
  [[nodiscard]] Checked on_end_of_head();
  [[nodiscard]] Checked on_trailer(std::string_view line);
  [[nodiscard]] Checked on_chunk_size(std::string_view line);
  [[nodiscard]] Checked show_llhttp(std::string_view bytes);
  void enter(State state, std::uint64_t allowance);

  llhttp_t llhttp_{};
  Head head_;
  Fields trailers_;
  std::string partial_line_;
  std::uint64_t allowance_ = 0;  // Bytes that the present part of the message has left.
  std::size_t max_head_;
  Kind kind_;
  State state_ = State::start_line;
  bool bodyless_ = false;
};

}  // namespace srt::http
