#pragma once

#include <variant>
#include <vector>

#include "proxy/ingress/relay.hpp"

namespace srt {

// Where a sandbox's connection leads when its client does not know of a proxy, and so will not say.
struct FixedTarget {
  struct Redirected {
    Endpoint dialled;
    OrRefusal<std::string> host;  // That the address stands for.
  };
  struct LocalPort {
    Endpoint dialled;  // In the sandbox, and meant on the host.
  };
  struct Published {          // Here the client is on the host.
    std::vector<Fd> sockets;  // From the sandbox's SocketSource.
    std::uint16_t port;
  };

  std::variant<Redirected, LocalPort, Published> way;
  const Tunnel* tunnel = nullptr;  // While it is being relayed.

  // Whether something that was sent from inside may not have reached the other end yet.
  [[nodiscard]] bool has_bytes_in_transit() const;
};

}  // namespace srt
