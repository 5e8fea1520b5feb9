#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "proxy/io/loop.hpp"

namespace srt {

class Socket;
class Timer;

// A two-way byte stream whose calls never wait. It holds memory only for bytes that are on their way.
class Stream {
 public:
  enum class Status : std::uint8_t {
    data,
    blocked,  // Wait for changed().
    ended,    // The peer has said that this was all.
    broken,   // It was cut, so what came may be incomplete.
  };
  struct Input {
    Status status;
    std::string_view bytes;
  };

  explicit Stream(Loop& loop) : loop_(loop) {}
  virtual ~Stream() = default;

  // The bytes are valid until any stream of this loop is read again, so not across a wait.
  [[nodiscard]] Input read();
  // The same into a buffer of the caller's.
  [[nodiscard]] Input read_into(std::span<char> buffer);
  // False only if a read would be blocked.
  [[nodiscard]] bool may_read() const { return has_unread() || may_receive(); }
  // Gives back the end of what read() has just returned.
  void unread(std::string_view rest);
  [[nodiscard]] bool has_unread() const { return unread_size_ > 0; }

  // Both take all the bytes. queue() keeps them for the next write(), which sends what the peer has room for and the
  // rest as it makes more. Wait for drain() before producing more.
  virtual void queue(std::string_view bytes) = 0;
  virtual void write(std::string_view bytes) = 0;
  void flush() { write({}); }

  // Tells the peer, after all that was written, that no more will come.
  virtual void finish() = 0;

  [[nodiscard]] virtual Socket& socket() = 0;                           // The one at the bottom.
  [[nodiscard]] virtual bool agreed_on_http2() const { return false; }  // In a TLS handshake.
  // Once a read has met the end: why, if a TLS server turned us down after a handshake that seemed to succeed.
  [[nodiscard]] virtual std::optional<std::string_view> why_rejected() const { return std::nullopt; }
  [[nodiscard]] Event& changed();
  [[nodiscard]] Loop& loop() { return loop_; }

  // Waits for `count` bytes and leaves them unread. Returns fewer if the stream or the time runs out.
  Task<std::string> peek(std::size_t count, Timer& deadline);

  // False if the peer is gone, or takes nothing for `patience`.
  Task<bool> drain(Duration patience);

  // Ends the conversation so that the last answer arrives: closing with input unread would reset the connection.
  Task<> close_gently(const Limits& limits);

 protected:
  [[nodiscard]] virtual Input receive(std::span<char> buffer) = 0;
  [[nodiscard]] virtual bool may_receive() const = 0;

 private:
  Loop& loop_;
  std::string held_;  // Ends with what was given back.
  std::size_t unread_size_ = 0;
};

}  // namespace srt
