#pragma once

#include <expected>
#include <string_view>

#include "proxy/io/socket.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/protocol/http/parser.hpp"

namespace srt::http {

class Connection;

// What carries an exchange to a client or to an origin: an HTTP/1.1 connection, or one stream of an HTTP/2 one. Only
// drain() waits.
class Channel {
 public:
  // Why there is nothing to be had.
  enum class NoInput : std::uint8_t { blocked, ended, broken, malformed };

  virtual ~Channel() = default;

  // The answer to HEAD is `bodyless` whatever it declares.
  virtual void expect_message(bool bodyless) = 0;
  [[nodiscard]] virtual std::expected<Head, NoInput> read_head() = 0;
  // The next piece, which may be empty. It is valid for as long as what Stream::read() returns.
  [[nodiscard]] virtual std::expected<std::string_view, NoInput> read_body() = 0;
  [[nodiscard]] virtual Fields take_trailers() = 0;  // Of a complete response.
  [[nodiscard]] virtual bool has_unread() const = 0;
  [[nodiscard]] virtual bool message_started() const = 0;
  [[nodiscard]] virtual bool message_complete() const = 0;
  [[nodiscard]] virtual const ParseError& error() const = 0;  // After NoInput::malformed.

  // These only queue, so that a head and a short body leave in one packet. Flush or drain after them.
  virtual void queue_head(const Head& head) = 0;
  virtual void queue_body(std::string_view bytes) = 0;
  virtual void queue_end(const Fields& trailers) = 0;  // HTTP/1.1 drops them.
  // True if all has been sent, so that there is no need to drain.
  virtual bool flush() = 0;
  // False if the peer is gone, or takes nothing for `patience`.
  virtual Task<bool> drain(Duration patience) = 0;
  [[nodiscard]] virtual std::size_t backlog() const = 0;
  [[nodiscard]] virtual bool can_send() const = 0;

  [[nodiscard]] virtual bool overflowed() const { return false; }           // It was reset for lack of buffers.
  [[nodiscard]] virtual bool was_reset_for_error() const { return false; }  // The one that error() gives.
  [[nodiscard]] virtual Event& changed() = 0;
  [[nodiscard]] virtual Socket& socket() = 0;  // The one at the bottom, which a stream shares with others.

  // For what only a whole connection can do: half-close, reset and switch protocols. Null for a stream.
  [[nodiscard]] virtual Connection* connection() = 0;
  // Blocked only if the time runs out.
  Task<std::expected<Head, NoInput>> await_head(Timer& deadline) {
    auto head = read_head();
    for (; !head && head.error() == NoInput::blocked && !deadline.expired(); head = read_head())
      co_await any_of(changed(), deadline);
    co_return head;
  }

  [[nodiscard]] bool is_stream() { return connection() == nullptr; }
};

}  // namespace srt::http
