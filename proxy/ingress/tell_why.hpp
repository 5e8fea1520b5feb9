#pragma once

#include "proxy/exchange/attempt.hpp"

namespace srt {

// Records the refusal of a client that takes itself to be connected to its origin, and tells it why in the protocol
// that it begins to speak: SSH, HTTP/1.x or HTTP/2, the last two also inside TLS. Any other gets a reset.
Task<> tell_why(Attempt& attempt, Refusal refusal, std::unique_ptr<Stream> stream);

}  // namespace srt
