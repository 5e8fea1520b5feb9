#pragma once

#include <vector>

#include "base/error.hpp"
#include "certs/openssl.hpp"

namespace srt::certs {

// A certificate, the issuers that follow it in its file, and its key: what one side of TLS proves itself with.
struct KeyPair {
  // Blocks. The error begins with `certPath` or `keyPath`.
  [[nodiscard]] static Result<KeyPair> load(const std::string& cert_path, const std::string& key_path);

  std::vector<Owned<X509>> chain;
  Owned<EVP_PKEY> key;
};

// At least one. The error begins with `setting`.
[[nodiscard]] Result<std::vector<Owned<X509>>> load_certificates(const std::string& path, std::string_view setting);

}  // namespace srt::certs
