#pragma once

#include <memory>
#include <optional>

#include "proxy/exchange/request.hpp"
#include "proxy/ingress/tunnel.hpp"

namespace srt {

// Serves HTTP/1.1 requests until the connection ends or becomes a tunnel. `deadline` is running for the first of them.
// `enclosure` is null for a client that speaks to us as to a proxy.
Task<std::optional<Tunnel>> serve_http(Client& client, std::unique_ptr<Stream> stream, Timer& deadline,
                                       const Enclosure* enclosure);

}  // namespace srt
