#pragma once

#include <vector>

#include "certs/openssl.hpp"
#include "policy/token.hpp"

namespace srt::certs {

// The public keys of a JSON Web Key Set (RFC 7517). Safe to use from any thread.
class KeySet {
 public:
  static constexpr std::size_t max_keys = 256;

  // Keys of other kinds, or for another use, are passed over. It fails if there are some, and all are such.
  [[nodiscard]] static Result<KeySet> parse(std::string_view text);

  // A key verifies only the algorithms of its own kind, so the token cannot choose a weaker one.
  [[nodiscard]] bool verifies(const Token& token) const;

 private:
  struct Key {
    std::string id;
    std::string algorithm;  // Empty if any of its kind will do.
    Owned<EVP_PKEY> key;
  };

  std::vector<Key> keys_;
};

// For an RSA or EC key. The id of each is its thumbprint (RFC 7638).
[[nodiscard]] Result<json::Value> public_key_set_of(EVP_PKEY* key);
[[nodiscard]] Result<std::string> sign_token(const json::Value& claims, EVP_PKEY* key);

}  // namespace srt::certs
