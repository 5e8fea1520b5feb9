#pragma once

#include <memory>

#include "base/lru_cache.hpp"
#include "policy/network_policy.hpp"
#include "proxy/tls/verifier.hpp"
#include "proxy/upstream/dialer.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {

[[nodiscard]] inline std::unexpected<Refusal> refuse_full_names() {
  return refuse(Cause::deny_list, "the host's full name is denied, or has rules that hold only under that name");
}

// Reaches admitted destinations by the route that their policy gives. A route that fails is never followed by another.
class Connector {
 public:
  using Policy = std::shared_ptr<const NetworkPolicy>;

  // All that it refers to must outlive the task.
  struct Order {
    const Policy& policy;
    const Destination& destination;
    std::optional<std::vector<Host>>& full_names;  // To look up in its place. The one that answers is left.
    std::uint64_t account;                         // Workloads that share a policy share no TLS session.
    DialTimes& times;
    const HostLists* deciders_lists;    // These two may be null.
    const certs::KeyPair* certificate;  // For the origin.
  };

  // `token` is that of a parent proxy, if one has a token file.
  Connector(Loop& loop, const Limits& limits, Dialer& dialer, tls::Verifier& verifier,
            std::shared_ptr<TokenFile> token);

  // For bytes that are to reach the destination as they are.
  Task<Opened> open_tunnel(Order order);
  // For requests over TLS, which is verified for the destination.
  Task<Opened> open_secure(Order order, tls::Versions versions);
  // For plain requests: to the origin, or to the proxy that is to get them in absolute form.
  Task<Opened> open_plain(Order order);
  // To a port of loopback that the settings name.
  Task<Opened> open_local(bool is_v4, std::uint16_t port, DialTimes& times);

 private:
  struct Remembered {
    std::weak_ptr<const NetworkPolicy> policy;
    std::shared_ptr<tls::Resumption> resumption;
  };

  Task<Opened> open_direct(Order order);
  Task<Opened> search(Order order);
  Task<Opened> open_proxy(Order order, Route route);
  Task<Opened> open_through(Order order, Route route);
  Task<Opened> secure(Order order, const Destination& server, tls::Versions versions, std::unique_ptr<Stream> carrier);
  [[nodiscard]] std::shared_ptr<tls::Resumption> resumption_for(const Order& order, const Destination& server);

  Loop& loop_;
  const Limits& limits_;
  Dialer& dialer_;
  tls::Verifier& verifier_;
  std::shared_ptr<TokenFile> token_;
  LruCache<Remembered> sessions_;
};

}  // namespace srt
