#pragma once

#include <variant>
#include <vector>

#include "proxy/ingress/acceptor.hpp"
#include "proxy/ingress/relay.hpp"
#include "proxy/ingress/tunnel_server.hpp"

namespace srt {

// Where a connection leads when its client does not know of a proxy, and so will not say.
struct FixedTarget {
  struct Redirected {
    Endpoint dialled;
    OrRefusal<std::string> host;  // That the address stands for.
  };
  struct Gateway {  // What the address stands for depends on whose connection it is.
    Endpoint dialled;
  };
  struct LocalPort {
    Endpoint dialled;  // In the sandbox, and meant on the host.
  };
  struct Published {          // Here the client is on the host.
    std::vector<Fd> sockets;  // From the sandbox's SocketSource.
    std::uint16_t port;
  };

  std::variant<Redirected, Gateway, LocalPort, Published> way;
  const Tunnel* tunnel = nullptr;  // While it is being relayed.
};

[[nodiscard]] inline std::unexpected<Refusal> refuse_unless_redirected() {
  return refuse(Cause::not_listed, "this port takes only redirected connections");
}

// What a listener is advertised as. It matters only when that protocol belongs to another proxy.
enum class ListenerKind : std::uint8_t { either, http, socks };

// An accepted connection that has a place among all, on its way to a worker.
struct Arrival {
  // It moves from `accepted` unless there is no room.
  [[nodiscard]] static std::optional<Arrival> admit(Accepted& accepted,
                                                    std::shared_ptr<const Configuration> configuration,
                                                    Recorder& recorder);

  Accepted accepted;
  std::uint64_t id;
  std::shared_ptr<const Configuration> configuration;
  Quota::Slot slot;
  ListenerNumber listener;
  ListenerKind kind = ListenerKind::either;
  std::unique_ptr<FixedTarget> target;  // Null for a client that speaks to us as to a proxy.
};

// Serves a connection in whichever way it comes in, until it closes. It belongs to one worker.
class Ingress {
 public:
  Ingress(Loop& loop, const Limits& limits, Recorder& recorder, const Gate& gate, Connector& connector,
          OriginPool& pool, RequestServer& requests, TunnelServer& tunnels, Relay& relay)
      : loop_(loop),
        limits_(limits),
        recorder_(recorder),
        gate_(gate),
        connector_(connector),
        pool_(pool),
        requests_(requests),
        tunnels_(tunnels),
        relay_(relay) {}

  Task<> serve(Client& client, std::unique_ptr<Stream> stream, ListenerKind kind, FixedTarget* target);

  // Moves a client on to new settings, and cuts it off if they do not allow it to go on.
  void follow(Client& client, std::shared_ptr<const Configuration> configuration) const;
  void note_closing(Client& client);
  void forget(const Sandbox& sandbox) { pool_.close_those_from(&sandbox); }

 private:
  using Negotiation = TunnelServer::Negotiation;

  Negotiation begin(Client& client, std::unique_ptr<Stream> stream, ListenerKind kind, FixedTarget* target);
  Negotiation negotiate(Client& client, std::unique_ptr<Stream> stream, ListenerKind kind);
  Negotiation speak_http(Client& client, std::unique_ptr<Stream> stream, Timer& deadline);
  Negotiation speak_socks(Client& client, std::unique_ptr<Stream> stream, Timer& deadline);
  Negotiation redirect(Client& client, std::unique_ptr<Stream> stream, FixedTarget& target);
  Task<OrRefusal<std::string>> host_behind_gateway(Client& client, Stream& stream,
                                                   Endpoint dialled);  // In gateway.cpp.
  Negotiation lead_to_port(Client& client, std::unique_ptr<Stream> stream, Protocol protocol, Endpoint port,
                           FixedTarget::Published* published);

  Loop& loop_;
  const Limits& limits_;
  Recorder& recorder_;
  const Gate& gate_;
  Connector& connector_;
  OriginPool& pool_;
  RequestServer& requests_;
  TunnelServer& tunnels_;
  Relay& relay_;
};

}  // namespace srt
