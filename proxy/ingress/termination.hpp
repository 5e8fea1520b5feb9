#pragma once

#include "proxy/ingress/tunnel.hpp"

namespace srt {

// The place that a tunnel holds among its workload's for as long as it is terminated.
[[nodiscard]] OrRefusal<Quota::Slot> take_tunnel_slot(const Attempt& attempt);

// Answers the handshake that is waiting in `stream`, by `deadline`, and serves the requests inside.
Task<std::optional<Tunnel>> serve_terminated(Attempt& attempt, std::unique_ptr<Stream> stream, Timer& deadline,
                                             Quota::Slot slot);

}  // namespace srt
