#include "proxy/server/gateway_ports.hpp"

#include <fcntl.h>

#include "proxy/io/socket_address.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {

constexpr std::size_t max_lookups_per_second = 5000;  // These two for each workload.
constexpr std::size_t max_refused_lookups_per_second = 200;

void GatewayPorts::accept() {
  if (!acceptors_.empty()) return;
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
    std::shared_ptr<Account> account;
    Quota::Slot among_own, among_all;
  };
  Client client(recorder_.next_connection_id(), configuration_, number, connection.peer);
  if (!connection.peer || !client.identify(loop_.now())) return true;
  auto place = std::make_shared<Place>(client.workload()->parts().account,
                                       client.workload()->take_connection_slot(loop_.now()).value_or(nullptr),
                                       configuration_->usage().connections.take(configuration_->limits().connections));
  if (!place->among_own || !place->among_all) return false;
  server.serve_stream(std::move(connection.socket), *connection.peer, std::move(place));
  return true;
}

// Beyond a limit there is no answer, and the client asks again.
std::string GatewayPorts::answer(std::uint32_t number, std::string_view query, const Endpoint& source) {
  Client client(recorder_.next_connection_id(), configuration_, number, source);
  if (!client.identify(loop_.now())) return {};
  const Workload& workload = *client.workload();
  Account& account = workload.account();
  const auto shed = [&] {
    recorder_.metrics().add(Metrics::Counter::lookups_shed);
    return std::string();
  };
  if (!account.lookups.admit(loop_.now(), max_lookups_per_second)) return shed();
  // Only then do we know that its workload takes the machine's IPv6 address.
  const NameService::Asker asker{workload, account.name_table(), /*takes_ipv6=*/!source.address.is_v4()};
  auto [reply, refusal, name] = name_service_.answer(query, asker, wall_time());
  if (refusal && !account.refused_lookups.admit(loop_.now(), max_refused_lookups_per_second)) return shed();
  if (refusal) recorder_.refuse_lookup(client, name, *refusal);
  return std::move(reply);
}

}  // namespace srt
