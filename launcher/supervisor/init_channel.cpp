#include "launcher/supervisor/init_channel.hpp"

#include <algorithm>

namespace srt::launcher {

Result<> InitChannel::tell(Message::Type news, std::span<const Fd> files) const {
  std::vector<int> numbers(files.size());
  std::ranges::transform(files, numbers.begin(), &Fd::get);
  // An init that has gone has said why.
  if (channel_.send(news, 0, {}, numbers) || errno == EPIPE || errno == ECONNRESET) return {};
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
