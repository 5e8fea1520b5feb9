#pragma once

#include <string>

#include "proxy/ingress/tunnel.hpp"

// TLS whose hello offers protocols, and no HTTP among them. It has no requests to judge, so it is never terminated.
namespace srt {

// The first protocol of such a hello, and nothing for any other. Leaves the hello unread.
Task<std::optional<std::string>> peek_other_protocol(Stream& stream, Timer& deadline);

// Makes an opaque tunnel if one is allowed, and else tells the client by an alert. `origin` is null unless it has been
// dialled already.
Task<std::optional<Tunnel>> serve_other_tls(Attempt& attempt, std::string protocol, std::unique_ptr<Stream> stream,
                                            std::unique_ptr<Stream> origin);

}  // namespace srt
