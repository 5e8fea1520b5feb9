#pragma once

#include "proxy/io/stream.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/tenancy/client.hpp"

namespace srt {

// Reads the PROXY header and ends the TLS that the client's listener asks for, noting in `client` what they prove.
// Returns what is inside.
Task<Result<std::unique_ptr<Stream>>> shake_hands(Client& client, std::shared_ptr<const ListenerRules> listener,
                                                  std::unique_ptr<Stream> stream, Timer& deadline);

}  // namespace srt
