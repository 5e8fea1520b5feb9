#pragma once

#include <memory>

#include "proxy/credentials/stream_filter.hpp"
#include "proxy/ingress/server_name_screen.hpp"
#include "proxy/io/stream.hpp"

namespace srt {

// Two connections between which bytes pass unread. Whatever negotiates one returns it, where it could have run it: that
// frees all that the negotiation needed.
struct Tunnel {
  std::unique_ptr<Stream> client;
  std::unique_ptr<Stream> origin;
  std::unique_ptr<ServerNameScreen> screen;  // For what the client sends first.
  std::unique_ptr<StreamFilter> filter;      // For all that the origin sends.
  Quota::Slot slot;                          // Of a terminated tunnel that was upgraded.
};

// Records the admission, and sets up the screen and the filter where they are called for.
[[nodiscard]] Tunnel opaque_tunnel(Attempt& attempt, std::unique_ptr<Stream> client, std::unique_ptr<Stream> origin);

// Relays until both directions have ended. A half-close passes through, and a reset stays a reset.
Task<> relay(Client& client, Tunnel& tunnel);

}  // namespace srt
