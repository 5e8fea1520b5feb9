#pragma once

#include <cstdint>
#include <optional>

#include "proxy/io/socket.hpp"

// What TCP can tell of a request that was sent just as its origin closed the connection.
namespace srt {

struct TcpState {
  bool open;                   // At this instant, which the loop may not have heard of yet.
  std::uint64_t acknowledged;  // Bytes, in the connection's life.
};

// Empty for a Unix socket, or if the kernel does not count.
[[nodiscard]] std::optional<TcpState> tcp_state_of(const Socket& socket);

// For a stream whose peer has stopped sending. True only if it is certain that the peer's program got nothing beyond
// the bytes that had been `acknowledged`.
Task<bool> closed_before_delivery(Stream& stream, std::uint64_t acknowledged);

}  // namespace srt
