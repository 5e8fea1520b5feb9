#include "proxy/ingress/session.hpp"

#include "proxy/ingress/door.hpp"
#include "proxy/ingress/http_session.hpp"
#include "proxy/ingress/socks5.hpp"
#include "proxy/ingress/socks_session.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr char socks4_version = 4;
constexpr Duration patience_with_the_refused = 1s;

std::optional<std::uint16_t> external_port(const Client& client, Entrance entrance) {
  if (entrance == Entrance::either) return std::nullopt;
  const auto policy = client.workload()->policy();
  return entrance == Entrance::http ? policy->settings().http_proxy_port : policy->settings().socks_proxy_port;
}

// The other proxy has a policy of its own, and ours does not apply.
Task<std::optional<Tunnel>> hand_over(Client& client, std::unique_ptr<Stream> stream, std::uint16_t port) {
  const Destination proxy{*Host::parse("127.0.0.1"), port};
  Opened other = co_await client.services.dialer.dial(proxy, AddressGuard::for_operators_choice());
  if (other) co_return Tunnel{std::move(stream), std::move(*other)};
  client.metrics().count_refusal(Protocol::connect, Cause::parent_unavailable);
  client.services.log.debug("fail external proxy ({})", other.error().reason);
  co_return std::nullopt;
}

Task<std::optional<Tunnel>> negotiate(Client& client, Fd connection, Entrance entrance) {
  std::unique_ptr<Stream> stream = std::make_unique<Socket>(client.services.loop, std::move(connection));
  Timer deadline(client.services.loop, client.services.limits.head);
  if (auto door = client.door()) stream = co_await pass_door(client, std::move(door), std::move(stream), deadline);
  if (!stream) co_return std::nullopt;
  // One that is to be refused is told so when it has spoken, but may not hold its place for long meanwhile.
  const bool admitted = !client.heeds_login() && client.admit(std::nullopt);
  if (!admitted && !client.heeds_login()) {
    deadline.start(std::min(client.services.limits.head, patience_with_the_refused));
  }
  if (const auto port = external_port(client, admitted ? entrance : Entrance::either)) {
    co_return co_await hand_over(client, std::move(stream), *port);
  }

  const std::string first = co_await stream->peek(1, deadline);
  if (first.empty()) co_return std::nullopt;
  const bool is_socks =
      client.services.dialect.opaque_tunnels && (first[0] == socks5::version || first[0] == socks4_version);
  const Entrance spoken = is_socks ? Entrance::socks : Entrance::http;
  if (const auto port = external_port(client, admitted ? spoken : Entrance::either)) {
    co_return co_await hand_over(client, std::move(stream), *port);
  }
  if (!is_socks) co_return co_await serve_http(client, std::move(stream), deadline, nullptr);
  if (first[0] == socks4_version) co_return std::nullopt;
  co_return co_await serve_socks(client, std::move(stream), deadline);
}

}  // namespace

Task<> dismiss(Client& client, Stream& stream) {
  Loop& loop = client.services.loop;
  return race(loop, stream.close_gently(client.services.limits), sleep_for(loop, patience_with_the_refused));
}

Task<> serve_client(Client& client, Fd connection, Entrance entrance) {
  std::optional<Tunnel> tunnel = co_await negotiate(client, std::move(connection), entrance);
  if (tunnel) co_await relay(client, *tunnel);
}

}  // namespace srt
