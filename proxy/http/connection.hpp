#pragma once

#include <expected>
#include <memory>
#include <optional>
#include <string_view>

#include "proxy/http/parser.hpp"
#include "proxy/io/socket.hpp"

namespace srt::http {

// HTTP/1.1 messages over a stream, towards a client or towards an origin. Its calls never wait.
class Connection {
 public:
  // Why there is nothing to be had.
  enum class Lack : std::uint8_t { blocked, ended, broken, malformed };

  Connection(std::unique_ptr<Stream> stream, Parser::Kind incoming, std::size_t max_head)
      : stream_(std::move(stream)), parser_(incoming, max_head) {}

  [[nodiscard]] Stream& stream() { return *stream_; }
  [[nodiscard]] std::unique_ptr<Stream> release_stream() { return std::move(stream_); }

  void expect_message(bool bodyless = false) { parser_.begin(bodyless); }
  [[nodiscard]] std::expected<Head, Lack> read_head();
  // The next piece, which may be empty. It is valid for as long as what Stream::read() returns.
  [[nodiscard]] std::expected<std::string_view, Lack> read_body();
  [[nodiscard]] bool message_started() const { return parser_.started(); }
  [[nodiscard]] bool message_complete() const { return parser_.complete(); }
  [[nodiscard]] const ParseError& error() const { return error_; }  // After Lack::malformed.

  // These only queue, so that a head and a short body leave in one packet. Flush the stream after them.
  void queue_head(const Head& head);
  void queue_body(std::string_view bytes);
  void queue_end();

  // A client that has closed and one that has only half-closed look the same until they are sent something. So this
  // sends the bytes with which every response begins, ahead of the rest of the next one.
  void send_start_of_response();

 private:
  std::unique_ptr<Stream> stream_;
  Parser parser_;
  ParseError error_;
  bool sending_chunks_ = false;
  bool start_sent_ = false;
};

}  // namespace srt::http
