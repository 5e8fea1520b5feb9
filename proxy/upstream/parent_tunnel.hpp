#pragma once

#include <memory>
#include <string>

#include "policy/decision.hpp"
#include "policy/parent_proxy.hpp"
#include "proxy/io/stream.hpp"

namespace srt {

// The token in a regular file, read now. The error names neither.
[[nodiscard]] Result<std::string> read_token(const std::string& path);

// The value of Proxy-Authorization for a new connection to `parent`; empty if it needs none.
[[nodiscard]] OrRefusal<std::string> authorization_for(const ParentProxy& parent);

// Asks the proxy at the other end of `stream` for a tunnel, and returns the stream once it is one.
Task<OrRefusal<std::unique_ptr<Stream>>> ask_for_tunnel(std::unique_ptr<Stream> stream, const Destination& destination,
                                                        const std::string& authorization, Timer& deadline);

}  // namespace srt
