#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "certs/openssl.hpp"

// Text outside blocks, and blocks of other kinds, are passed over. Nothing here asks for a passphrase.
namespace srt::certs {

[[nodiscard]] Result<Owned<X509>> first_certificate(std::string_view pem);
[[nodiscard]] Result<Owned<EVP_PKEY>> first_unencrypted_key(std::string_view pem);
[[nodiscard]] std::vector<Owned<X509>> readable_certificates(std::string_view pem);

[[nodiscard]] Result<std::string> to_pem(const X509* certificate);
[[nodiscard]] Result<std::string> to_pem(const EVP_PKEY* key);  // Unencrypted PKCS#8.

}  // namespace srt::certs
