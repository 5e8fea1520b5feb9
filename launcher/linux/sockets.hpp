#pragma once

#include <span>
#include <vector>

#include "control/launcher_messages.hpp"
#include "launcher/linux/messages.hpp"

// The sockets that a proxy is to serve, on their way to it.
namespace srt::launcher {

struct ProxySocket {
  control::SocketUse use;
  Fd fd;
};
using ProxySockets = std::vector<ProxySocket>;

// From init to the supervisor. If init has ended instead, there are no sockets.
[[nodiscard]] bool send_sockets(const Channel& channel, std::span<const ProxySocket> sockets);
[[nodiscard]] OrFailure<ProxySockets> receive_sockets(Channel& channel);

[[nodiscard]] std::vector<int> numbers_of(std::span<const ProxySocket> sockets);

}  // namespace srt::launcher
