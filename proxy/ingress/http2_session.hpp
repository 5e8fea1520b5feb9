#pragma once

#include "proxy/exchange/client.hpp"
#include "proxy/exchange/request.hpp"

namespace srt {

// Serves a terminated tunnel in which HTTP/2 was agreed on, each stream as an exchange of its own.
Task<> serve_http2(Client& client, std::unique_ptr<Stream> stream, const Enclosure& enclosure);

}  // namespace srt
