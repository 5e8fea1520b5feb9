#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "base/fd.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/exchange/request.hpp"
#include "proxy/ingress/tunnel.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

// What a listener is advertised as. It matters only when that protocol belongs to another proxy.
enum class Entrance : std::uint8_t { either, http, socks };

// Serves an accepted connection, in whichever protocol it opens with, until it closes.
Task<> serve_client(Client& client, Fd connection, Entrance entrance);

// Where a sandbox's connection leads when its client does not know of a proxy, and so will not say.
struct Course {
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

Task<> serve_client(Client& client, Fd connection, Course& course);

// Closes the connection of a client that was not admitted, soon, since it holds a place that no workload is charged
// for.
Task<> dismiss(Client& client, Stream& stream);

// Each takes a client as far as a tunnel, if it asks for one and may have it. Returning the tunnel, where they could
// have run it, frees all that the negotiation needed. `deadline` is running for the first request.
Task<std::optional<Tunnel>> serve_http(Client& client, std::unique_ptr<Stream> stream, Timer& deadline,
                                       const Enclosure* enclosure);
Task<std::optional<Tunnel>> serve_connect(Client& client, http::Connection& connection, const http::Head& request);
Task<std::optional<Tunnel>> serve_socks(Client& client, std::unique_ptr<Stream> stream, Timer& deadline);

}  // namespace srt
