#pragma once

#include "proxy/credentials/vault.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/exchange/request.hpp"

namespace srt {

// Puts the real values into a request that every rule has allowed, and sets its filters so that the rest of its body
// gets them too and its response does not bring them back. The head is in origin form, with Host first.
Task<OrRefusal<>> add_credentials(Client& owner, Vault& vault, const Keyring& keyring, Request& request);

// Puts stand-ins into a response's head or trailers.
[[nodiscard]] OrRefusal<> hide_credentials(http::Head& response, BodyFilter& filter);

// Settles whether the body that follows this head is to be filtered, and how.
void suit_filter_to_body(const http::Head& response, bool from_stream, BodyFilter& filter);

}  // namespace srt
