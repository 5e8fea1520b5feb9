#pragma once

#include <poll.h>

#include <span>

#include "launcher/linux/sockets.hpp"

namespace srt::launcher {

// The supervisor's end of its exchange with init.
class InitChannel {
 public:
  explicit InitChannel(Channel channel) : channel_(std::move(channel)) {}

  [[nodiscard]] OrFailure<ProxySockets> await_sockets() { return receive_sockets(channel_); }
  [[nodiscard]] Result<> tell(Message::Type news, std::span<const Fd> files = {}) const;
  // False if there was no room for it.
  bool signal_command(int number) const { return channel_.offer(Message::Type::signal, number); }

  [[nodiscard]] pollfd interest() const { return {channel_.fd(), POLLIN}; }
  std::optional<Message::Type> next_message();

  // Call it once init has ended. Returns the signal that killed the command, or 0.
  [[nodiscard]] OrFailure<int> last_words();

 private:
  Channel channel_;
  OrFailure<int> last_words_ = 0;
};

}  // namespace srt::launcher
