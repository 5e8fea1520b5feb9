#include "proxy/server/gateway_ports.hpp"

#include <fcntl.h>

#include "proxy/io/socket_address.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {

void GatewayPorts::accept() {
  acceptors_.clear();
  dns_servers_.clear();
  const auto dns_server = [&](std::uint32_t number) -> DnsServer& {
    return dns_servers_.try_emplace(number, loop_, std::bind_front(&GatewayPorts::answer, this, number)).first->second;
  };
  for (const Port& port : ports_) {
    Fd socket(::fcntl(port.listener.socket.get(), F_DUPFD_CLOEXEC, 0));
    if (port.use == Use::dns_datagrams) {
      dns_server(port.number).serve_datagrams(std::move(socket));
      continue;
    }
    DnsServer* server = port.use == Use::dns_streams ? &dns_server(port.number) : nullptr;
    const auto take = [this, &port, server](Accepted& connection) {
      return server != nullptr ? take_dns_stream(connection, port.number, *server) : take_connection(connection, port);
    };
    acceptors_.emplace_back(loop_, std::move(socket), recorder_.metrics(), take,
                            Acceptor::Options{.speaks_http = false});
  }
}

Task<> GatewayPorts::pause() {
  co_await stop_all(acceptors_);
  dns_servers_.clear();
}

Task<> GatewayPorts::close() {
  co_await pause();
  ports_.clear();
}

bool GatewayPorts::take_connection(Accepted& connection, const Port& port) {
  const int socket = connection.socket.get();
  const sockaddr_storage original = original_destination(socket, connection.peer && connection.peer->address.is_v4());
  const std::optional<Endpoint> dialled = endpoint_of(reinterpret_cast<const sockaddr*>(&original));
  const auto own = !dialled || dialled->port == port.listener.endpoint->port ? bound_endpoint(socket) : std::nullopt;
  std::optional<Arrival> arrival = Arrival::admit(connection, configuration_, recorder_);
  if (!arrival) return false;
  arrival->listener = port.number;
  arrival->target = std::make_unique<FixedTarget>(FixedTarget::Gateway{dialled.value_or(Endpoint())});
  if (!dialled || dialled == own)
    arrival->target->way = FixedTarget::Redirected{own.value_or(Endpoint()), refuse_unless_redirected()};
  serve_(std::move(*arrival));
  return true;
}

// It counts among its workload's connections, so that no machine can keep the others from asking.
bool GatewayPorts::take_dns_stream(Accepted& connection, std::uint32_t number, DnsServer& server) {
  struct Place {
    Client client;
    Quota::Slot among_all;
  };
  const std::shared_ptr<Place> place(
      new Place{{recorder_.next_connection_id(), configuration_, number, connection.peer},
                configuration_->usage().connections.take(configuration_->limits().connections)});
  if (!place->among_all) return false;
  if (connection.peer && place->client.admit(std::nullopt, loop_.now()))
    server.serve_stream(std::move(connection.socket), *connection.peer, place);
  return true;
}

std::string GatewayPorts::answer(std::uint32_t number, std::string_view query, const Endpoint& source) {
  Client client(recorder_.next_connection_id(), configuration_, number, source);
  if (!client.identify(loop_.now())) return {};
  const Workload& workload = *client.workload();
  // Only then do we know that its workload takes the machine's IPv6 address.
  const NameService::Asker asker{workload, workload.account().name_table(), /*takes_ipv6=*/!source.address.is_v4()};
  auto [reply, refusal, name] = name_service_.answer(query, asker, wall_time());
  if (refusal) recorder_.refuse_lookup(client, name, *refusal);
  return std::move(reply);
}

}  // namespace srt
