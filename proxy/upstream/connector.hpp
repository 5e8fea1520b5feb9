#pragma once

#include <memory>

#include "base/lru_cache.hpp"
#include "policy/network_policy.hpp"
#include "proxy/tls/verifier.hpp"
#include "proxy/upstream/dialer.hpp"

namespace srt {

using Opened = OrRefusal<std::unique_ptr<Stream>>;

// Reaches admitted destinations by the route that their policy gives. A route that fails is never followed by another.
class Connector {
 public:
  using Policy = std::shared_ptr<const NetworkPolicy>;

  Connector(Loop& loop, const Limits& limits, Dialer& dialer, tls::Verifier& verifier);

  // For bytes that are to reach the destination as they are.
  Task<Opened> open_tunnel(const Policy& policy, const Destination& destination, std::string_view workload);
  // For requests over TLS, which is verified for the destination.
  Task<Opened> open_secure(const Policy& policy, const Destination& destination, std::string_view workload,
                           tls::Versions versions);
  // For plain requests: to the origin, or to the proxy that is to get them in absolute form.
  Task<Opened> open_plain(const Policy& policy, const Destination& destination, std::string_view workload);

 private:
  struct Remembered {
    std::weak_ptr<const NetworkPolicy> policy;
    std::shared_ptr<tls::Resumption> resumption;
  };

  Task<Opened> open_proxy(const Policy& policy, Route route);
  Task<Opened> open_through(const Policy& policy, Route route, const Destination& destination);
  Task<Opened> secure(const Policy& policy, const Destination& server, tls::Versions versions,
                      std::unique_ptr<Stream> carrier);
  [[nodiscard]] std::shared_ptr<tls::Resumption> resumption_for(const Policy& policy, const Destination& server);

  Loop& loop_;
  const Limits& limits_;
  Dialer& dialer_;
  tls::Verifier& verifier_;
  LruCache<Remembered> sessions_;
};

}  // namespace srt
