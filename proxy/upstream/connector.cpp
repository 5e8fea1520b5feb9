#include "proxy/upstream/connector.hpp"

#include "proxy/io/timer.hpp"

namespace srt {

constexpr std::size_t max_remembered_sessions = 1024;

Dialer::Order dial_for(const Connector::Order& order, const Host* full_name) {
  return {order.destination, order.policy->address_check(), order.times,
          order.account,     order.deciders_lists,          full_name};
}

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
  return open_direct(order);
}

Task<Opened> Connector::open_plain(Order order) {
  const Route route = order.policy->route(order.destination, Parents::Traffic::plain_http);
  if (!route.direct()) return open_proxy(order, route);
  return open_direct(order);
}

Task<Opened> Connector::open_secure(Order order, tls::Versions versions) {
  Opened carrier = co_await open_tunnel(order);
  if (!carrier) co_return carrier;
  co_return co_await secure(order, order.destination, versions, std::move(*carrier));
}

Task<Opened> Connector::open_local(bool is_v4, std::uint16_t port, DialTimes& times) {
  const Destination server{*Host::parse(is_v4 ? "127.0.0.1" : "::1"), port};
  const Dialer::Order local{server, AddressCheck::for_operators_choice(), times};
  co_return co_await dialer_.dial(local);
}

Task<Opened> Connector::open_direct(Order order) {
  return order.full_names ? search(order) : dialer_.dial(dial_for(order, nullptr));
}

Task<Opened> Connector::search(Order order) {
  const Host& given = order.destination.host;
  const std::vector<Host> names = dialer_.hosts_file_has(given) ? std::vector{given} : *order.full_names;
  Opened opened = refuse_full_names();
  for (const Host& name : names) {
    opened = co_await dialer_.dial(dial_for(order, &name));
    if (opened) order.full_names = std::vector{name};
    if (opened || opened.error().cause != Cause::lookup_failed) break;
  }
  co_return opened;
}

Task<Opened> Connector::open_proxy(Order order, Route route) {
  if (route.socket_path != nullptr) co_return dialer_.dial_unix(*route.socket_path);
  const Dialer::Order parent{route.parent->address, AddressCheck::for_operators_choice(), order.times};
  order.certificate = nullptr;
  Opened stream = co_await dialer_.dial(parent);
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
  auto stream = co_await verifier_.connect(std::move(carrier), server.host, versions, order.certificate,
                                           resumption_for(order, server), deadline);
  if (stream) co_return std::move(*stream);
  co_return refuse(Cause::tls_failed, fmt::format("TLS to {} failed: {}", server.authority(), stream.error().message));
}

// A session belongs to the policy snapshot that admitted it.
std::shared_ptr<tls::Resumption> Connector::resumption_for(const Order& order, const Destination& server) {
  const Policy& policy = order.policy;
  const std::string key = fmt::format("{} {} {} {}", static_cast<const void*>(policy.get()), order.account,
                                      order.certificate != nullptr, server.authority());
  if (const Remembered* known = sessions_.find(key); known != nullptr && !known->policy.expired()) {
    return known->resumption;
  }
  sessions_.erase_if([](const Remembered& each) { return each.policy.expired(); });
  return sessions_.put(key, {policy->weak_from_this(), std::make_shared<tls::Resumption>()}).resumption;
}

}  // namespace srt
