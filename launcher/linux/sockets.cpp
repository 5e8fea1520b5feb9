#include "launcher/linux/sockets.hpp"

#include <algorithm>

namespace srt::launcher {

bool send_sockets(const Channel& channel, std::span<const ProxySocket> sockets) {
  while (!sockets.empty()) {
    const auto batch = sockets.first(std::min(sockets.size(), max_passed_fds));
    sockets = sockets.subspan(batch.size());
    std::string roles;
    for (const ProxySocket& socket : batch) roles += static_cast<char>(socket.use.role);
    if (!channel.send(Message::Type::sockets, static_cast<int>(sockets.size()), roles, numbers_of(batch))) return false;
  }
  return true;
}

OrFailure<ProxySockets> receive_sockets(Channel& channel) {
  ProxySockets sockets;
  while (auto message = channel.receive(Channel::Wait::yes)) {
    if (message->type == Message::Type::failed) return std::unexpected(message->failure());
    for (std::size_t i = 0; i < message->fds.size(); ++i) {
      sockets.push_back({{static_cast<control::Role>(message->text.at(i))}, std::move(message->fds[i])});
    }
    if (message->number == 0) return sockets;
  }
  return ProxySockets();
}

std::vector<int> numbers_of(std::span<const ProxySocket> sockets) {
  std::vector<int> numbers;
  for (const ProxySocket& socket : sockets) numbers.push_back(socket.fd.get());
  return numbers;
}

}  // namespace srt::launcher
