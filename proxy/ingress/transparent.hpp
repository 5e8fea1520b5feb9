#pragma once

#include <string>

#include "proxy/ingress/tunnel.hpp"

namespace srt {

// Serves a connection that the gate has admitted, as TLS, plain requests or an opaque tunnel by what it carries.
Task<std::optional<Tunnel>> serve_by_opening(Attempt& attempt, std::unique_ptr<Stream> stream);

// The same for a client that takes itself to be connected to `host`, a name or an address, which is judged first.
Task<std::optional<Tunnel>> serve_transparent(Client& client, std::unique_ptr<Stream> stream, std::string host,
                                              std::uint16_t port);

}  // namespace srt
