#pragma once

#include <poll.h>

#include <span>

#include "launcher/linux/proxy/sockets.hpp"

namespace srt::launcher {

// The supervisor's end of the exchange that sandbox.hpp describes.
class InitChannel {
 public:
  explicit InitChannel(Fd channel) : channel_(std::move(channel)) {}

  [[nodiscard]] Result<ProxySockets> await_sockets() const { return receive_sockets(channel_.get()); }
  [[nodiscard]] Result<> let_proceed(std::span<const Fd> trust_files) const;
  bool signal_command(int number) const;  // False if there was no room for it.

  [[nodiscard]] pollfd interest() const { return {has_ended_ ? -1 : channel_.get(), POLLIN}; }
  char next_message();  // Zero if there is none.

  // Call it once init has ended.
  [[nodiscard]] bool command_died_of_interrupt();

 private:
  Fd channel_;
  bool has_ended_ = false;
  bool told_of_interrupt_ = false;
};

}  // namespace srt::launcher
