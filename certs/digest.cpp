#include "certs/digest.hpp"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <cstdlib>

#include "base/format.hpp"
#include "certs/openssl.hpp"

namespace srt::certs {

std::string hex(const Digest& digest) {
  std::string text;
  for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

// These fail only for lack of memory, and a made-up digest must not stand for a password.
std::string sha256_hex(std::string_view text) {
  Digest digest{};
  if (SHA256(bytes_of(text), text.size(), digest.data()) == nullptr) std::abort();
  return hex(digest);
}

Digest hmac_sha256(std::string_view key, std::string_view text) {
  Digest digest{};
  const int key_size = static_cast<int>(key.size());
  if (HMAC(EVP_sha256(), key.data(), key_size, bytes_of(text), text.size(), digest.data(), nullptr) == nullptr) {
    std::abort();
  }
  return digest;
}

Digest hmac_sha256(const Digest& key, std::string_view text) {
  return hmac_sha256(std::string_view(reinterpret_cast<const char*>(key.data()), key.size()), text);
}

}  // namespace srt::certs
