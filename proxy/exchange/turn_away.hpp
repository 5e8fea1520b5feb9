#pragma once

#include "proxy/exchange/attempt.hpp"
#include "proxy/exchange/sequel.hpp"

namespace srt {

// Records a refusal and answers it. `request` is whatever is known of what was asked.
Task<Sequel> turn_away(Attempt& attempt, const Refusal& refusal, const http::Head& request, http::Channel& client);
// Only answers it.
Task<Sequel> send_refusal(const Attempt& attempt, const Refusal& refusal, const http::Head& request,
                          http::Channel& client);

// The same as turn_away() for a request whose client was not admitted, and for one that the channel could not read.
Task<Sequel> turn_away_and_close(Client& client, http::Channel& channel, Refusal refusal, http::Head request);
Task<Sequel> turn_away_unparsable(Client& client, http::Channel& channel);

}  // namespace srt
