#pragma once

#include <optional>

#include "proxy/credentials/vault.hpp"
#include "proxy/request/request.hpp"

// A request that a client signed with a sentinel for an AWS key is signed again with the real one.
namespace srt {

struct Signing {
  sigv4::Signer signer;
  sigv4::Key key;
  std::string_view secret_sentinel;
  std::string_view name;
};

// Call it before the head is changed.
void keep_head_if_signed(Request& request);

// Whether the request has an AWS signature that will not be made again. `keyring` may be null.
[[nodiscard]] bool keeps_signature(const http::Head& head, const Keyring* keyring);

// Empty unless the request is to be signed again. Call it before any sentinel is replaced.
[[nodiscard]] OrRefusal<std::optional<Signing>> plan_signing(Vault& vault, const Keyring& keyring,
                                                             const http::Head& head);
[[nodiscard]] Result<> sign_again(Request& request, Signing& signing);
[[nodiscard]] std::unexpected<Refusal> unsignable(std::string_view why);

}  // namespace srt
