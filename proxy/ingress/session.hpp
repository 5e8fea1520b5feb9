#pragma once

#include <optional>

#include "base/fd.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/ingress/tunnel.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

// Serves an accepted connection, in whichever protocol it opens with, until it closes.
Task<> serve_client(Client& client, Fd connection);

// Each takes a client as far as a tunnel, if it asks for one and may have it. Returning the tunnel, where they could
// have run it, frees all that the negotiation needed. `deadline` is running for the first request.
Task<std::optional<Tunnel>> serve_http(Client& client, std::unique_ptr<Stream> stream, Timer& deadline);
Task<std::optional<Tunnel>> serve_socks(Client& client, std::unique_ptr<Stream> stream, Timer& deadline);

}  // namespace srt
