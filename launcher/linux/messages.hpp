#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "launcher/linux/failure.hpp"

namespace srt::launcher {

// What the launcher's processes say to each other.
struct Message {
  enum class Type : std::uint8_t {
    // From init to the supervisor.
    sockets,    // For the proxy. `text` has a byte for the role of each, and `number` is how many more will come.
    failed,     // Also from the broker. `number` is the errno.
    stopped,    // The command has, under a terminal.
    continued,  // The answer to SIGCONT.
    killed,     // The command died of signal `number`.
    alone,      // Every other process of the sandbox has gone.
    // From the supervisor to init.
    proceed,  // The stand-ins are in place.
    served,   // By a proxy that had to start first. With the trust files.
    signal,   // Pass signal `number` on.
    // From the sandbox to the broker.
    listener,   // With the filter's listener and the mount namespace.
    refreshed,  // The answer to `refresh`.
    // From the broker.
    refresh,  // To init: the mirror at `text` has changed.
    refused,  // To the supervisor: `text` has the call, the path and the rule, with a NUL between each two.
  };

  Type type;
  int number = 0;
  Stage stage = Stage::other;
  std::string text;
  std::vector<Fd> fds;

  [[nodiscard]] Failure failure() const { return {stage, {text, number}}; }
};

// One end of a pair.
class Channel {
 public:
  enum class Wait : bool { no, yes };

  [[nodiscard]] static Result<std::pair<Channel, Channel>> pair();

  Channel() = default;
  [[nodiscard]] int fd() const { return socket_.get(); }
  explicit operator bool() const { return static_cast<bool>(socket_); }
  void close() { socket_.reset(); }

  // These allocate nothing. They are false, with errno set, if the message was not sent.
  bool send(Message::Type type, int number = 0, std::string_view text = {}, std::span<const int> fds = {}) const;
  bool offer(Message::Type type, int number = 0) const;  // Does not wait for room.
  bool send(const Failure& failure) const;

  // Nothing if none is waiting, or if the other end has closed. This end is then closed too.
  [[nodiscard]] std::optional<Message> receive(Wait wait);

 private:
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  Fd socket_;
};

}  // namespace srt::launcher
