#pragma once

#include "proxy/exchange/client.hpp"

namespace srt {

// Cuts the client off, and records why, if its workload's present policy refuses what it is in the middle of.
void revoke_if_denied(Client& client);

}  // namespace srt
