#pragma once

#include <ctime>
#include <memory>
#include <string>
#include <string_view>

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

  // The first certificate and the first unencrypted key in `pem`, in either order.
  [[nodiscard]] static Result<std::shared_ptr<Authority>> from_pem(std::string_view pem);
  // The files that the settings name, or else a new authority whose key is never written anywhere.
  [[nodiscard]] static Result<std::shared_ptr<Authority>> from_settings(const TlsTerminateSettings& settings);
  ~Authority();

  [[nodiscard]] X509* certificate() const;
  [[nodiscard]] std::time_t expiry() const;

  // From a bounded cache, or minted now. Safe to call from any thread.
  [[nodiscard]] Result<std::shared_ptr<const Leaf>> leaf_for(const Host& host, Time now = current_time());

 private:
  struct Parts;
  explicit Authority(Signer signer);
  [[nodiscard]] static Result<std::shared_ptr<Authority>> from_signer(Result<Signer> signer);

  std::unique_ptr<Parts> parts_;
};

}  // namespace srt::certs
