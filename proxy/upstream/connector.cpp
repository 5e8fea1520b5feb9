#include "proxy/upstream/connector.hpp"

#include "proxy/io/timer.hpp"

namespace srt {

constexpr std::size_t max_remembered_sessions = 1024;

Connector::Connector(Loop& loop, const Limits& limits, Dialer& dialer, tls::Verifier& verifier,
                     std::shared_ptr<TokenFile> token)
    : loop_(loop),
      limits_(limits),
      dialer_(dialer),
      verifier_(verifier),
      token_(std::move(token)),
      sessions_(max_remembered_sessions) {}

Task<Opened> Connector::open_tunnel(Order order) {
  const Route route = order.policy->route(order.destination, Parents::Traffic::tunnel);
  if (!route.direct()) return open_through(order, route);
  return dialer_.dial(order.destination, order.policy->address_check(), order.times, order.workload);
}

Task<Opened> Connector::open_plain(Order order) {
  const Route route = order.policy->route(order.destination, Parents::Traffic::plain_http);
  if (!route.direct()) return open_proxy(order, route);
  return dialer_.dial(order.destination, order.policy->address_check(), order.times, order.workload);
}

Task<Opened> Connector::open_secure(Order order, tls::Versions versions) {
  Opened carrier = co_await open_tunnel(order);
  if (!carrier) co_return carrier;
  co_return co_await secure(order, order.destination, versions, std::move(*carrier));
}

Task<Opened> Connector::open_local(bool is_v4, std::uint16_t port, DialTimes& times) {
  const Destination server{*Host::parse(is_v4 ? "127.0.0.1" : "::1"), port};
  co_return co_await dialer_.dial(server, AddressCheck::for_operators_choice(), times);
}

Task<Opened> Connector::open_proxy(Order order, Route route) {
  if (route.socket_path != nullptr) co_return dialer_.dial_unix(*route.socket_path);
  Opened stream = co_await dialer_.dial(route.parent->address, AddressCheck::for_operators_choice(), order.times);
  if (stream && route.parent->secure)
    stream = co_await secure(order, route.parent->address, tls::Versions::http1, std::move(*stream));
  if (stream) co_return stream;
  co_return refuse(Cause::parent_unavailable, "cannot reach the parent proxy: " + stream.error().reason);
}

Task<Opened> Connector::open_through(Order order, Route route) {
  OrRefusal<std::string> authorization = route.parent != nullptr ? route.parent->authorization : "";
  if (route.parent != nullptr && token_) authorization = co_await authorization_from(*token_, loop_);
  if (!authorization) co_return failure_of(authorization);
  Opened proxy = co_await open_proxy(order, route);
  if (!proxy) co_return proxy;
  const Timing timing(order.times.dial);
  Timer deadline(loop_, limits_.dial);
  co_return co_await ask_for_tunnel(std::move(*proxy), order.destination, *authorization, deadline);
}

Task<Opened> Connector::secure(Order order, const Destination& server, tls::Versions versions,
                               std::unique_ptr<Stream> carrier) {
  const Timing timing(order.times.tls);
  Timer deadline(loop_, limits_.dial);
  auto stream = co_await verifier_.connect(std::move(carrier), server.host, versions,
                                           resumption_for(order.policy, server), deadline);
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
