#pragma once

#include <list>
#include <map>

#include "proxy/ingress/dns_server.hpp"
#include "proxy/ingress/name_service.hpp"
#include "proxy/server/listener.hpp"
#include "proxy/server/workers.hpp"

namespace srt {

// The listeners for machines that know of no proxy: those that take their redirected connections, and those that answer
// their lookups.
class GatewayPorts {
 public:
  enum class Use : std::uint8_t { connections, dns_streams, dns_datagrams };
  struct Port {
    Listener listener;
    std::uint32_t number;  // Its position in the settings.
    Use use;
  };

  // `configuration` is the one in force, at any time.
  GatewayPorts(Loop& loop, Recorder& recorder, const std::shared_ptr<const Configuration>& configuration,
               Workers& workers)
      : loop_(loop), recorder_(recorder), configuration_(configuration), workers_(workers) {}

  void add(Port port);
  [[nodiscard]] bool empty() const { return ports_.empty(); }

  void accept();  // Unless it does already.
  // What arrives from now on waits in the kernel, and no name gets an address.
  Task<> pause();
  Task<> close();

 private:
  struct OpenPort {
    std::shared_ptr<const Fd> socket;
    std::optional<Endpoint> endpoint;
    std::uint32_t number;
    Use use;
  };

  [[nodiscard]] bool take_dns_stream(std::uint32_t number, DnsServer& server, Accepted& connection);
  [[nodiscard]] std::string answer(std::uint32_t number, std::string_view query, const Endpoint& source);

  Loop& loop_;
  Recorder& recorder_;
  const std::shared_ptr<const Configuration>& configuration_;
  Workers& workers_;
  NameService name_service_{""};
  std::vector<OpenPort> ports_;
  bool is_accepting_ = false;
  std::map<std::uint32_t, DnsServer> dns_servers_;  // By their listeners' numbers.
  std::list<Acceptor> acceptors_;
};

}  // namespace srt
