#pragma once

#include <memory>
#include <string>

#include "policy/decision.hpp"
#include "policy/parent_proxy.hpp"
#include "proxy/io/live_file.hpp"
#include "proxy/io/stream.hpp"

namespace srt {

// No error names the file or the token.
using TokenFile = LiveFile<Result<std::string>>;
[[nodiscard]] std::shared_ptr<TokenFile> open_token_file(const std::string& path);

// The value of Proxy-Authorization for a new connection.
Task<OrRefusal<std::string>> authorization_from(TokenFile& file, Loop& loop);

// Asks the proxy at the other end of `stream` for a tunnel, and returns the stream once it is one.
Task<OrRefusal<std::unique_ptr<Stream>>> ask_for_tunnel(std::unique_ptr<Stream> stream, const Destination& destination,
                                                        const std::string& authorization, Timer& deadline);

}  // namespace srt
