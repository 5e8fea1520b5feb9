#include "proxy/server/gateway_ports.hpp"

#include <fcntl.h>

#include "proxy/io/socket_address.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {
namespace {

constexpr std::size_t max_lookups_per_second = 5000;  // These two for each workload.
constexpr std::size_t max_refused_lookups_per_second = 200;

void describe_redirected(std::uint32_t number, std::uint16_t own_port, Arrival& arrival) {
  const auto& [socket, peer] = arrival.accepted;
  const sockaddr_storage original = original_destination(socket.get(), peer && peer->address.is_v4());
  const std::optional<Endpoint> dialled = endpoint_of(reinterpret_cast<const sockaddr*>(&original));
  const auto own = !dialled || dialled->port == own_port ? bound_endpoint(socket.get()) : std::nullopt;
  arrival.listener = number;
  arrival.target = std::make_unique<FixedTarget>(FixedTarget::Gateway{dialled.value_or(Endpoint())});
  if (!dialled || dialled == own)
    arrival.target->way = FixedTarget::Redirected{own.value_or(Endpoint()), refuse_unless_redirected()};
}

}  // namespace

void GatewayPorts::add(Port port) {
  ports_.push_back(
      {std::make_shared<const Fd>(std::move(port.listener.socket)), port.listener.endpoint, port.number, port.use});
}

void GatewayPorts::accept() {
  if (std::exchange(is_accepting_, true)) return;
  const auto dns_server = [&](std::uint32_t number) -> DnsServer& {
    return dns_servers_.try_emplace(number, loop_, std::bind_front(&GatewayPorts::answer, this, number)).first->second;
  };
  for (const auto& [socket, endpoint, number, use] : ports_) {
    if (use == Use::connections) {
      const std::uint16_t own_port = endpoint.value_or(Endpoint()).port;
      workers_.accept({Entrance::Kind::gateway, socket, std::bind_front(describe_redirected, number, own_port)});
    } else if (use == Use::dns_streams) {
      const auto take = std::bind_front(&GatewayPorts::take_dns_stream, this, number, std::ref(dns_server(number)));
      acceptors_.emplace_back(loop_, socket, recorder_.metrics(), take, Acceptor::Options{.speaks_http = false});
    } else {
      dns_server(number).serve_datagrams(Fd(::fcntl(socket->get(), F_DUPFD_CLOEXEC, 0)));
    }
  }
}

Task<> GatewayPorts::pause() {
  is_accepting_ = false;
  co_await workers_.stop_accepting(Entrance::Kind::gateway);
  co_await stop_all(acceptors_);
  dns_servers_.clear();
}

Task<> GatewayPorts::close() {
  co_await pause();
  ports_.clear();
}

// It counts among its workload's connections, so that no machine can keep the others from asking.
bool GatewayPorts::take_dns_stream(std::uint32_t number, DnsServer& server, Accepted& connection) {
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
