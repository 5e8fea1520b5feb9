#pragma once

#include <string>

#include "proxy/ingress/tunnel.hpp"

namespace srt {

// Serves an admitted client that takes itself to be connected to `host`, a name or an address. The connection counts as
// visible or opaque by what it carries.
Task<std::optional<Tunnel>> serve_transparent(Client& client, std::unique_ptr<Stream> stream, std::string host,
                                              std::uint16_t port);

}  // namespace srt
