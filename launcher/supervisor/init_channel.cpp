#include "launcher/supervisor/init_channel.hpp"

#include <algorithm>

namespace srt::launcher {

Result<> InitChannel::let_proceed(std::span<const Fd> trust_files) const {
  std::vector<int> numbers(trust_files.size());
  std::ranges::transform(trust_files, numbers.begin(), &Fd::get);
  // An init that has gone has said why.
  if (channel_.send(Message::Type::proceed, 0, {}, numbers) || errno == EPIPE || errno == ECONNRESET) return {};
  return fail_errno("cannot reach the sandbox");
}

std::optional<Message::Type> InitChannel::next_message() {
  const auto message = channel_.receive(Channel::Wait::no);
  if (!message) return std::nullopt;
  if (message->type == Message::Type::killed) last_words_ = message->number;
  if (message->type == Message::Type::failed) last_words_ = std::unexpected(message->failure());
  return message->type;
}

OrFailure<int> InitChannel::last_words() {
  while (next_message()) continue;
  return last_words_;
}

}  // namespace srt::launcher
