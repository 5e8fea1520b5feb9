#pragma once

#include <memory>
#include <optional>

#include "proxy/ingress/tunnel.hpp"

namespace srt {

// Takes a SOCKS5 client as far as its tunnel, if it may have one. It must ask for that by `deadline`.
Task<std::optional<Tunnel>> serve_socks(Client& client, std::unique_ptr<Stream> stream, Timer& deadline);

}  // namespace srt
