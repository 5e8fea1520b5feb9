#pragma once

#include "proxy/credentials/vault.hpp"
#include "proxy/exchange/client.hpp"
#include "proxy/exchange/request.hpp"

namespace srt {

// Puts the real values into a request that every rule has allowed, and sets its filters so that the rest of its body
// gets them too and its response does not bring them back. The head is in origin form, with Host first.
Task<OrRefusal<>> add_credentials(Client& owner, Vault& vault, const Keyring& keyring, Request& request);

// Puts stand-ins into a response's head or trailers. A field whose name holds a secret is dropped.
[[nodiscard]] OrRefusal<> hide_credentials(http::Head& response, BodyFilter& filter);

// What `filter` becomes for the body that follows. The head must be the origin's own: a launcher's stand-ins could
// make it say anything.
[[nodiscard]] BodyFilter filter_for_body(const http::Head& response, bool from_stream, BodyFilter filter);

}  // namespace srt
