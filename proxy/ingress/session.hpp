#pragma once

#include "base/fd.hpp"
#include "proxy/exchange/client.hpp"

namespace srt {

// What a listener is advertised as. It matters only when that protocol belongs to another proxy.
enum class Entrance : std::uint8_t { either, http, socks };

// Serves an accepted connection, in whichever protocol it opens with, until it closes.
Task<> serve_client(Client& client, Fd connection, Entrance entrance);

// Closes the connection of a client that was not admitted, soon, since it holds a place that no workload is charged
// for.
Task<> dismiss(Client& client, Stream& stream);

}  // namespace srt
