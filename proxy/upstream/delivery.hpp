#pragma once

#include <cstdint>
#include <optional>

#include "proxy/io/socket.hpp"

// What TCP can tell of a request that was sent just as its origin closed the connection.
namespace srt {

// For a stream whose peer has stopped sending. True only if it is certain that the peer's program got nothing beyond
// the bytes that had been `acknowledged`.
Task<bool> closed_before_delivery(Stream& stream, std::uint64_t acknowledged);

}  // namespace srt
