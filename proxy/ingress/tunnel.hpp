#pragma once

#include <memory>

#include "proxy/exchange/client.hpp"
#include "proxy/io/stream.hpp"

namespace srt {

// Two connections between which bytes pass unread.
struct Tunnel {
  std::unique_ptr<Stream> client;
  std::unique_ptr<Stream> origin;
};

// Relays until both directions have ended. A half-close passes through, and a reset stays a reset.
Task<> relay(Services& services, Tunnel& tunnel);

}  // namespace srt
