#pragma once

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "base/units.hpp"

// Where trusted roots come from. The proxy verifies by them, and the launcher copies and guards them.
namespace srt::trust_files {

inline constexpr std::size_t max_size = 16 * mib;  // Of a file, and of the roots of a directory together.

// Each names a PEM file or a hashed directory, or a list of those.
struct Variable {
  const char* name;
  bool is_list = false;

  [[nodiscard]] std::vector<std::string_view> paths_in(std::string_view value) const {
    std::vector<std::string_view> paths = is_list ? split(value, ':') : std::vector{value};
    std::erase(paths, "");
    return paths;
  }
};

inline constexpr std::array variables{Variable{"NODE_EXTRA_CA_CERTS"}, Variable{"SSL_CERT_FILE"},
                                      Variable{"SSL_CERT_DIR", /*is_list=*/true}, Variable{"CURL_CA_BUNDLE"},
                                      Variable{"REQUESTS_CA_BUNDLE"}};

inline constexpr const char* hashed_directory = "/etc/ssl/certs";

// The first that holds a certificate counts.
inline constexpr std::array bundles{"/etc/ssl/certs/ca-certificates.crt",
                                    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                    "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

inline constexpr std::string_view none_found =
    "no trusted roots were found, so no server's certificate can be verified; install the system's (the package "
    "ca-certificates), or name a file of them in SSL_CERT_FILE";

// As `openssl rehash` names a certificate: the hash of its subject, and a number. No other file of a directory counts.
constexpr bool is_hashed_name(std::string_view name) {
  constexpr std::size_t dot = 8;
  return name.size() > dot + 1 && name[dot] == '.' && std::ranges::all_of(name.substr(0, dot), is_hex_digit) &&
         std::ranges::all_of(name.substr(dot + 1), is_digit);
}

}  // namespace srt::trust_files
