#pragma once

#include "proxy/io/stream.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/tenancy/client.hpp"

namespace srt {

// Reads the PROXY header and ends the TLS that a listener asks for. The header's source replaces `address`.
Task<Result<tls::ListenerTls::Accepted>> shake_hands(const ListenerRules& listener, std::optional<Endpoint>& address,
                                                     std::unique_ptr<Stream> stream, Timer& deadline);

}  // namespace srt
