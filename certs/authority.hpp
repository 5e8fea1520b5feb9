#pragma once

#include <ctime>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "certs/issue.hpp"
#include "certs/openssl.hpp"
#include "policy/host.hpp"
#include "policy/settings/network.hpp"

namespace srt::certs {

// Signs the certificates that clients see in terminated tunnels.
class Authority {
 public:
  static constexpr std::size_t max_cached_leaves = 1024;
  static constexpr std::size_t max_chain = 16;

  // The first unencrypted key in `pem`, its certificate and the issuers above that, in any order.
  [[nodiscard]] static Result<std::shared_ptr<Authority>> from_pem(std::string_view pem);
  // The files that the settings name, or else a new authority whose key is never written anywhere.
  [[nodiscard]] static Result<std::shared_ptr<Authority>> from_settings(const TlsTerminateSettings& settings);
  ~Authority();

  [[nodiscard]] X509* certificate() const;
  // That certificate, and after it those of its issuers that came with it, from the nearest up.
  [[nodiscard]] const std::vector<Owned<X509>>& chain() const;
  [[nodiscard]] Result<std::string> chain_as_pem() const;
  [[nodiscard]] Result<std::string> as_pem() const;  // With the key, as from_pem() takes it.
  [[nodiscard]] std::time_t expiry() const;

  // From a bounded cache, or minted now. Safe to call from any thread.
  [[nodiscard]] Result<std::shared_ptr<const Leaf>> leaf_for(const Host& host, Time now = current_time());

 private:
  struct Parts;
  using Certificates = std::vector<Owned<X509>>;

  Authority(Signer signer, const Certificates& others);
  [[nodiscard]] static Result<std::shared_ptr<Authority>> from_parts(const Certificates& certificates,
                                                                     Owned<EVP_PKEY> key);

  std::unique_ptr<Parts> parts_;
};

}  // namespace srt::certs
