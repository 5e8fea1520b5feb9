#include "launcher/linux/supervisor/init_channel.hpp"

#include <sys/socket.h>

#include <algorithm>

#include "launcher/linux/sandbox.hpp"

namespace srt::launcher {

Result<> InitChannel::let_proceed(std::span<const Fd> trust_files) const {
  std::vector<int> numbers(trust_files.size());
  std::ranges::transform(trust_files, numbers.begin(), &Fd::get);
  auto sent = send_with_fds(channel_.get(), {&message_proceed, 1}, numbers);
  return sent || errno == EPIPE ? Result<>() : sent;  // An init that has gone has said why.
}

bool InitChannel::signal_command(int number) const {
  const auto message = static_cast<char>(number);
  return send(channel_.get(), &message, 1, MSG_DONTWAIT) == 1;
}

char InitChannel::next_message() {
  char message = 0;
  has_ended_ |= recv(channel_.get(), &message, 1, MSG_DONTWAIT) == 0;
  told_of_interrupt_ |= message == SIGINT;
  return message;
}

bool InitChannel::command_died_of_interrupt() {
  while (next_message() != 0) continue;
  return told_of_interrupt_;
}

}  // namespace srt::launcher
