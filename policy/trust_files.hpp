#pragma once

#include <array>

#include "base/units.hpp"

// Where trusted roots come from. The proxy verifies by them, and the launcher copies and guards them.
namespace srt::trust_files {

inline constexpr std::size_t max_size = 16 * mib;

inline constexpr std::array variables{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"};

inline constexpr const char* hashed_directory = "/etc/ssl/certs";

// The first that exists counts.
inline constexpr std::array bundles{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

}  // namespace srt::trust_files
