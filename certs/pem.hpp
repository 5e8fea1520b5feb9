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
[[nodiscard]] std::size_t count_certificates(std::string_view pem);  // Damaged ones too.

// A root may also be a TRUSTED CERTIFICATE, which says what it is trusted for.
[[nodiscard]] bool has_root_block(std::string_view pem);
[[nodiscard]] Result<> check_first_root(std::string_view pem);
[[nodiscard]] std::vector<std::string> undecoded_roots(std::string_view pem);  // DER

[[nodiscard]] Result<std::string> to_pem(const X509* certificate);
[[nodiscard]] Result<std::string> to_pem(const EVP_PKEY* key);  // Unencrypted PKCS#8.

}  // namespace srt::certs
