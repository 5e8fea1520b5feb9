#pragma once

#include "decider/messages.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/exchange/request.hpp"

namespace srt {

// Asks the decider about a request, and shows it the body if it wants that. Anything but a timely allow refuses.
Task<OrRefusal<decider::Allow>> consult(Client& owner, Request& request, const Destination& destination,
                                        std::string_view path);

}  // namespace srt
