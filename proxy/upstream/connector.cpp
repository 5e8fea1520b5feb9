#include "proxy/upstream/connector.hpp"

#include "proxy/io/timer.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {

constexpr std::size_t max_remembered_sessions = 1024;

Connector::Connector(Loop& loop, const Limits& limits, Dialer& dialer, tls::Verifier& verifier)
    : loop_(loop), limits_(limits), dialer_(dialer), verifier_(verifier), sessions_(max_remembered_sessions) {}

Task<Opened> Connector::open_tunnel(const Policy& policy, const Destination& destination, std::string_view workload) {
  const Route route = policy->route(destination, Parents::Traffic::tunnel);
  return route.direct() ? dialer_.dial(destination, policy->guard(), workload)
                        : open_through(policy, route, destination);
}

Task<Opened> Connector::open_plain(const Policy& policy, const Destination& destination, std::string_view workload) {
  const Route route = policy->route(destination, Parents::Traffic::plain_http);
  return route.direct() ? dialer_.dial(destination, policy->guard(), workload) : open_proxy(policy, route);
}

Task<Opened> Connector::open_secure(const Policy& policy, const Destination& destination, std::string_view workload,
                                    tls::Versions versions) {
  Opened carrier = co_await open_tunnel(policy, destination, workload);
  if (!carrier) co_return carrier;
  co_return co_await secure(policy, destination, versions, std::move(*carrier));
}

Task<Opened> Connector::open_proxy(const Policy& policy, Route route) {
  if (route.socket_path != nullptr) co_return dialer_.dial_unix(*route.socket_path);
  Opened stream = co_await dialer_.dial(route.parent->address, AddressGuard::for_operators_choice());
  if (stream && route.parent->secure) {
    stream = co_await secure(policy, route.parent->address, tls::Versions::http1, std::move(*stream));
  }
  if (stream) co_return stream;
  co_return refuse(Cause::parent_unavailable, "cannot reach the parent proxy: " + stream.error().reason);
}

Task<Opened> Connector::open_through(const Policy& policy, Route route, const Destination& destination) {
  OrRefusal<std::string> authorization = route.parent != nullptr ? authorization_for(*route.parent) : std::string();
  if (!authorization) co_return failure_of(authorization);
  Opened proxy = co_await open_proxy(policy, route);
  if (!proxy) co_return proxy;
  Timer deadline(loop_, limits_.dial);
  co_return co_await ask_for_tunnel(std::move(*proxy), destination, *authorization, deadline);
}

Task<Opened> Connector::secure(const Policy& policy, const Destination& server, tls::Versions versions,
                               std::unique_ptr<Stream> carrier) {
  Timer deadline(loop_, limits_.dial);
  auto stream =
      co_await verifier_.connect(std::move(carrier), server.host, versions, resumption_for(policy, server), deadline);
  if (stream) co_return std::move(*stream);
  co_return refuse(Cause::tls_failed, fmt::format("TLS to {} failed: {}", server.authority(), stream.error().message));
}

// A session belongs to the policy snapshot that admitted it.
std::shared_ptr<tls::Resumption> Connector::resumption_for(const Policy& policy, const Destination& server) {
  const std::string key = fmt::format("{} {}", static_cast<const void*>(policy.get()), server.authority());
  if (const Remembered* known = sessions_.find(key); known != nullptr && !known->policy.expired()) {
    return known->resumption;
  }
  sessions_.erase_if([](const Remembered& each) { return each.policy.expired(); });
  return sessions_.put(key, {policy, std::make_shared<tls::Resumption>()}).resumption;
}

}  // namespace srt
