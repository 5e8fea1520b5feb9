#include "proxy/ingress/course.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "proxy/exchange/attempt.hpp"
#include "proxy/ingress/tell_why.hpp"
#include "proxy/ingress/transparent.hpp"
#include "proxy/sandbox/socket_source.hpp"

namespace srt {
namespace {

// A reset is the nearest thing to a failed connect() that such a client can still be given.
std::nullopt_t cut_off(Stream& stream) {
  stream.socket().reset_on_close(true);
  return std::nullopt;
}

Task<std::optional<Tunnel>> follow(Client& client, std::unique_ptr<Stream> stream, Course::Redirected& way) {
  if (way.host) co_return co_await serve_transparent(client, std::move(stream), std::move(*way.host), way.dialled.port);
  const std::string address = way.dialled.address.text();
  Attempt attempt(client, Protocol::transparent);
  attempt.aim(address, way.dialled.port);
  co_await tell_why(attempt, way.host.error(), std::move(stream));
  co_return std::nullopt;
}

// A server on the host may have only one of the two addresses, and a client that has connected will not try the other.
Task<std::optional<Tunnel>> follow(Client& client, std::unique_ptr<Stream> stream, Course::LocalPort& way) {
  const bool prefers_v4 = way.dialled.address.is_v4();
  for (const bool is_v4 : {prefers_v4, !prefers_v4}) {
    const Destination server{*Host::parse(is_v4 ? "127.0.0.1" : "::1"), way.dialled.port};
    Opened origin = co_await client.services.dialer.dial(server, AddressGuard::for_operators_choice());
    if (origin) co_return Tunnel{std::move(stream), std::move(*origin)};
    client.services.log.debug("fail local port ({})", origin.error().reason);
  }
  co_return cut_off(*stream);
}

Task<std::optional<Tunnel>> follow(Client& client, std::unique_ptr<Stream> stream, Course::Published& way) {
  std::unique_ptr<Stream> server = co_await connect_inside(client.services.loop, std::move(way.sockets), way.port);
  if (server) co_return Tunnel{std::move(stream), std::move(server)};
  client.services.log.debug("fail published port (cannot connect to port {} in the sandbox)", way.port);
  co_return cut_off(*stream);
}

Task<std::optional<Tunnel>> follow(Client& client, Fd connection, Course& course) {
  std::unique_ptr<Stream> stream = std::make_unique<Socket>(client.services.loop, std::move(connection));
  if (const OrRefusal<> admitted = client.admit(std::nullopt); !admitted) {
    Attempt attempt(client, Protocol::transparent);
    co_await tell_why(attempt, admitted.error(), std::move(stream));
    co_return std::nullopt;
  }
  auto going = std::visit([&](auto& way) { return follow(client, std::move(stream), way); }, course.way);
  co_return co_await std::move(going);
}

int queued_bytes(Stream& stream, unsigned long queue) {
  int count = 0;
  return ::ioctl(stream.socket().fd(), queue, &count) == 0 ? count : 0;
}

}  // namespace

bool Course::has_bytes_in_transit() const {
  if (tunnel == nullptr) return true;
  const bool is_published = std::holds_alternative<Published>(way);
  Stream& inside = is_published ? *tunnel->origin : *tunnel->client;
  Stream& outside = is_published ? *tunnel->client : *tunnel->origin;
  constexpr int size_of_fin = 1;
  return !inside.socket().peer_finished() || inside.has_unread() || queued_bytes(inside, SIOCINQ) > 0 ||
         outside.socket().backlog() > 0 || queued_bytes(outside, SIOCOUTQ) > size_of_fin;
}

Task<> serve_course(Client& client, Fd connection, Course& course) {
  std::optional<Tunnel> tunnel = co_await follow(client, std::move(connection), course);
  if (!tunnel) co_return;
  course.tunnel = &*tunnel;
  co_await relay(client, *tunnel);
  course.tunnel = nullptr;
}

}  // namespace srt
