#pragma once

#include <cstdint>

#include "proxy/exchange/services.hpp"
#include "proxy/http/message.hpp"

namespace srt {

// What is to become of the client's connection after an exchange.
enum class Sequel : std::uint8_t {
  keep_alive,
  close,
  tunnel,   // The origin has switched protocols.
  drop,     // At once: the client is gone, or must not take what it has for a whole response.
  decline,  // The origin did nothing with an HTTP/2 stream, and the client may send it again.
};

// Gives `response` the framing and the Connection field that suit this client, and says what follows it.
Sequel prepare_response(http::Head& response, const http::Head& request, bool request_complete,
                        const Services& services);

}  // namespace srt
