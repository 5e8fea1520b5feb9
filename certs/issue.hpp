#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "certs/openssl.hpp"
#include "policy/host.hpp"

// Makes certificates, each with a P-256 key of its own. They start a day early, for clients whose clocks are behind.
namespace srt::certs {

using Time = std::chrono::sys_seconds;

[[nodiscard]] inline Time current_time() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

struct Leaf {
  Owned<X509> certificate;
  Owned<EVP_PKEY> key;
};

struct Signer {
  Owned<X509> certificate;
  Owned<EVP_PKEY> key;
};

struct AuthorityProfile {
  std::string common_name = "srt-proxy CA";
  std::chrono::days lifetime{3650};
  // If either has an entry, clients accept the authority for nothing that is not listed.
  std::vector<std::string> permitted_names;  // Each with its subdomains, or only those if it starts with a dot.
  std::vector<IpRange> permitted_addresses;
};

inline constexpr std::chrono::days leaf_lifetime(99);

[[nodiscard]] Result<Signer> issue_authority(const AuthorityProfile& profile, Time now);
[[nodiscard]] Result<Leaf> issue_leaf(const Signer& signer, const Host& host, Time now);

[[nodiscard]] Time expiry_of(const X509* certificate);
// Whether the certificate is valid at `now`. The error reads on from "the certificate".
[[nodiscard]] Result<> check_period(const X509* certificate, Time now);

}  // namespace srt::certs
