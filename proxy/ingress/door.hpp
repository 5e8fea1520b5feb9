#pragma once

#include <memory>

#include "proxy/exchange/client.hpp"

namespace srt {

// Reads the PROXY header and ends the TLS that the client's listener asks for, noting in `client` what they prove.
// Returns what is inside, or null after recording a refusal.
Task<std::unique_ptr<Stream>> pass_door(Client& client, std::shared_ptr<const Door> door,
                                        std::unique_ptr<Stream> stream, Timer& deadline);

}  // namespace srt
