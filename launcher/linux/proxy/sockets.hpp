#pragma once

#include <span>
#include <vector>

#include "base/fd.hpp"
#include "policy/control.hpp"

// The sockets that a proxy is to serve, on their way to it.
namespace srt::launcher {

struct ProxySocket {
  control::SocketUse use;
  Fd fd;
};
using ProxySockets = std::vector<ProxySocket>;

// From init to the supervisor. A failure travels too, since the sysctls that may explain it look different from inside.
// If init has ended instead, there are no sockets.
[[nodiscard]] Result<> send_sockets(int channel, const Result<ProxySockets>& opened);
[[nodiscard]] Result<ProxySockets> receive_sockets(int channel);

[[nodiscard]] std::vector<int> numbers_of(std::span<const ProxySocket> sockets);

}  // namespace srt::launcher
