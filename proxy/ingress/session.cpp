#include "proxy/ingress/session.hpp"

#include "proxy/ingress/socks5.hpp"

namespace srt {
namespace {

constexpr char socks4_version = 4;

Task<std::optional<Tunnel>> negotiate(Client& client, Fd connection) {
  std::unique_ptr<Stream> stream = std::make_unique<Socket>(client.services.loop, std::move(connection));
  Timer deadline(client.services.loop, client.services.limits.head);
  const std::optional<char> first = co_await stream->peek(deadline);
  if (!first || *first == socks4_version) co_return std::nullopt;
  const auto serve = *first == socks5::version ? serve_socks : serve_http;
  co_return co_await serve(client, std::move(stream), deadline);
}

}  // namespace

Task<> serve_client(Client& client, Fd connection) {
  std::optional<Tunnel> tunnel = co_await negotiate(client, std::move(connection));
  if (tunnel) co_await relay(client.services, *tunnel);
}

}  // namespace srt
