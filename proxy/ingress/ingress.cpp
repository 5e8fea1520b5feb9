#include "proxy/ingress/ingress.hpp"

#include "proxy/ingress/listener_handshake.hpp"
#include "proxy/ingress/socket_source.hpp"

namespace srt {
namespace {

constexpr char socks4_version = 4;

struct Leave {
  void operator()(Client* client) const { client->leave(); }
};

// The other proxy has a policy of its own, and ours does not apply.
std::optional<Endpoint> other_proxy_for(const Client& client, ListenerKind kind) {
  if (kind == ListenerKind::either) return std::nullopt;
  const auto policy = client.workload()->policy();
  const auto port =
      kind == ListenerKind::http ? policy->settings().http_proxy_port : policy->settings().socks_proxy_port;
  return port ? std::optional(Endpoint{*IpAddress::parse("127.0.0.1"), *port}) : std::nullopt;
}

std::optional<Tunnel> with_attempt(std::optional<Tunnel> tunnel, std::unique_ptr<Attempt> attempt) {
  if (!tunnel) return std::nullopt;
  if (!tunnel->reading) static_cast<Client::Snapshot&>(*attempt) = {};
  tunnel->attempt = std::move(attempt);
  return tunnel;
}

// Many SOCKS clients look a name up themselves, and a sandbox's DNS gives addresses that only stand for names.
std::string host_meant_by(const Client& client, const std::string& host) {
  const auto address = client.sandbox != nullptr ? IpAddress::parse(host) : std::nullopt;
  return address ? client.sandbox->name_at(*address).value_or(host) : host;
}

}  // namespace

std::optional<Arrival> Arrival::admit(Accepted& accepted, std::shared_ptr<const Configuration> configuration,
                                      Recorder& recorder) {
  Quota::Slot slot = configuration->usage().connections.take(configuration->limits().connections);
  if (slot)
    return Arrival{std::move(accepted), recorder.next_connection_id(), std::move(configuration), std::move(slot)};
  recorder.refuse_connection(accepted.peer);
  return std::nullopt;
}

void Ingress::note_closing(Client& client) {
  if (client.has_own_origins) pool_.close_those_of(client.id);
  unless_out_of_memory([&] { recorder_.close_connection(client); });
}

Task<> Ingress::serve(Client& client, std::unique_ptr<Stream> stream, ListenerKind kind, FixedTarget* target) {
  const std::unique_ptr<Client, Leave> at_the_end(&client);
  recorder_.open_connection(client);
  std::optional<Tunnel> tunnel = co_await begin(client, std::move(stream), kind, target);
  if (!tunnel) co_return;
  // Only now, so that a connection that is held for hours keeps nothing of its negotiation.
  if (target != nullptr && !tunnel->reading) target->tunnel = &*tunnel;
  Task<> serving = tunnel->reading ? requests_.serve_inside(*tunnel) : relay_.run(*tunnel, tunnel->attempt->record);
  co_await std::move(serving);
}

Ingress::Negotiation Ingress::begin(Client& client, std::unique_ptr<Stream> stream, ListenerKind kind,
                                    FixedTarget* target) {
  return target != nullptr ? redirect(client, std::move(stream), *target) : negotiate(client, std::move(stream), kind);
}

void Ingress::follow(Client& client, std::shared_ptr<const Configuration> configuration) const {
  if (!client.follow(std::move(configuration), loop_.now())) return client.cut(Cause::revoked);
  gate_.review(client);
}

Ingress::Negotiation Ingress::negotiate(Client& client, std::unique_ptr<Stream> stream, ListenerKind kind) {
  Timer deadline(loop_, limits_.head);
  if (auto listener = client.listener()) {
    auto inside = co_await shake_hands(*listener, client.address, std::move(stream), deadline);
    if (!inside) Record(recorder_, client, Protocol::http).finish({Cause::bad_handshake, inside.error().message});
    if (!inside) co_return std::nullopt;
    stream = std::move(inside->stream);
    if (!inside->client_names.empty()) client.prove_names(std::move(inside->client_names));
  }
  // One that is to be refused is told so when it has spoken, but may not hold its place for long meanwhile.
  const bool admitted = !client.heeds_login() && client.admit(std::nullopt, loop_.now());
  recorder_.show_workload_of(client);
  if (!admitted && !client.heeds_login()) deadline.start(std::min(limits_.head, patience_with_the_refused));

  std::optional<Endpoint> other = other_proxy_for(client, admitted ? kind : ListenerKind::either);
  std::string first;
  if (!other) first = co_await stream->peek(1, deadline);
  if (!other && first.empty()) co_return std::nullopt;
  const bool is_socks = client.dialect().opaque_tunnels && (first[0] == socks5::version || first[0] == socks4_version);
  if (!other && admitted) other = other_proxy_for(client, is_socks ? ListenerKind::socks : ListenerKind::http);
  if (other) co_return co_await lead_to_port(client, std::move(stream), Protocol::hand_over, *other, nullptr);
  if (!is_socks) co_return co_await speak_http(client, std::move(stream), deadline);
  if (first[0] == socks5::version) co_return co_await speak_socks(client, std::move(stream), deadline);
  Record(recorder_, client, Protocol::socks).finish({Cause::unparsable, "this is SOCKS4"});
  co_return std::nullopt;
}

Ingress::Negotiation Ingress::speak_http(Client& client, std::unique_ptr<Stream> stream, Timer& deadline) {
  http::Connection connection = requests_.read_from(client, std::move(stream));
  std::optional<http::Head> connect;
  co_await requests_.serve_http1(client, connection, deadline, {.connect = &connect});
  if (!connect) co_return std::nullopt;
  auto attempt = std::make_unique<Attempt>(recorder_, client, Protocol::connect);
  std::optional<Tunnel> tunnel = co_await tunnels_.serve_connect(*attempt, connection, *connect);
  co_return with_attempt(std::move(tunnel), std::move(attempt));
}

Ingress::Negotiation Ingress::speak_socks(Client& client, std::unique_ptr<Stream> stream, Timer& deadline) {
  std::optional<socks5::Request> request = co_await read_socks_request(client, recorder_, *stream, deadline);
  if (!request && !deadline.expired()) co_await dismiss(*stream, limits_);
  if (!request) co_return std::nullopt;
  auto attempt = std::make_unique<Attempt>(recorder_, client, Protocol::socks);
  request->host = host_meant_by(client, request->host);
  attempt->record.aim(request->host, request->port);
  std::optional<Tunnel> tunnel = co_await tunnels_.serve_socks(*attempt, std::move(stream));
  co_return with_attempt(std::move(tunnel), std::move(attempt));
}

Ingress::Negotiation Ingress::redirect(Client& client, std::unique_ptr<Stream> stream, FixedTarget& target) {
  OrRefusal<> admitted = client.admit(std::nullopt, loop_.now());
  if (auto* local = admitted ? std::get_if<FixedTarget::LocalPort>(&target.way) : nullptr) {
    co_return co_await lead_to_port(client, std::move(stream), Protocol::local_port, local->dialled, nullptr);
  }
  if (auto* published = admitted ? std::get_if<FixedTarget::Published>(&target.way) : nullptr) {
    const Endpoint port{.port = published->port};
    co_return co_await lead_to_port(client, std::move(stream), Protocol::published_port, port, published);
  }
  if (const auto* gateway = std::get_if<FixedTarget::Gateway>(&target.way)) {
    FixedTarget::Redirected found{gateway->dialled, gateway->dialled.address.text()};
    if (admitted) found.host = co_await host_behind_gateway(client, *stream, found.dialled);
    target.way = std::move(found);
  }
  const auto* way = std::get_if<FixedTarget::Redirected>(&target.way);
  const std::string host = way == nullptr ? "" : way->host ? *way->host : way->dialled.address.text();
  if (admitted && !way->host) admitted = std::unexpected(way->host.error());
  if (admitted && client.workload()->serves_ca_at(host)) {
    co_await requests_.serve_ca(client, std::move(stream));
    co_return std::nullopt;
  }
  auto attempt = std::make_unique<Attempt>(recorder_, client, Protocol::transparent);
  if (way != nullptr) attempt->record.aim(host, way->dialled.port);
  if (!admitted) co_return co_await tunnels_.refuse_late(*attempt, admitted.error(), std::move(stream));
  std::optional<Tunnel> tunnel = co_await tunnels_.serve_transparent(*attempt, std::move(stream));
  co_return with_attempt(std::move(tunnel), std::move(attempt));
}

// To a port of loopback, on the host or else in the sandbox. No list or rule applies.
Ingress::Negotiation Ingress::lead_to_port(Client& client, std::unique_ptr<Stream> stream, Protocol protocol,
                                           Endpoint port, FixedTarget::Published* published) {
  auto attempt = std::make_unique<Attempt>(recorder_, client, protocol);
  Record& record = attempt->record;
  record.aim("localhost", port.port);
  Opened server = refuse(Cause::dial_failed, fmt::format("cannot connect to port {} in the sandbox", port.port));
  if (published == nullptr) server = co_await connector_.open_local(port.address.is_v4(), port.port, record.dial_times);
  // A server may have only one of the two addresses, and a client that has connected will not try the other.
  if (!server && protocol == Protocol::local_port)
    server = co_await connector_.open_local(!port.address.is_v4(), port.port, record.dial_times);
  std::unique_ptr<Stream> inside;
  if (published != nullptr) inside = co_await connect_inside(loop_, std::move(published->sockets), port.port);
  if (inside) server = std::move(inside);
  if (!server) {
    record.finish(
        {protocol == Protocol::hand_over ? Cause::parent_unavailable : server.error().cause, server.error().reason});
    // A reset is the nearest thing to a failed connect() that a port's client can still be given.
    stream->socket().reset_on_close(protocol != Protocol::hand_over);
    co_return std::nullopt;
  }
  record.address = (*server)->socket().dialled;
  if (client.traffic) client.traffic->protocol = name_of(protocol);
  if (protocol == Protocol::local_port && !gate_.let_through(*attempt, Sight::nothing, record.address))
    co_return std::nullopt;
  co_return with_attempt(Tunnel{std::move(stream), std::move(*server)}, std::move(attempt));
}

}  // namespace srt
