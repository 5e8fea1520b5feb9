#pragma once

#include "proxy/credentials/vault.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/exchange/request.hpp"

namespace srt {

// Puts the real values into a request that every rule has allowed, and sets its filters so that the rest of its body
// gets them too and its response does not bring them back. The head is in origin form, with Host first.
Task<OrRefusal<>> add_credentials(Client& owner, Vault& vault, const Keyring& keyring, Request& request);

}  // namespace srt
