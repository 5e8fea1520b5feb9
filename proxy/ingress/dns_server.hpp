#pragma once

#include <functional>
#include <list>
#include <string>

#include "policy/ip_address.hpp"
#include "proxy/io/descriptor.hpp"

namespace srt {

// Carries DNS messages over UDP and TCP.
class DnsServer {
 public:
  // An empty reply is not sent.
  using Responder = std::function<std::string(std::string_view query, const Endpoint& client)>;

  DnsServer(Loop& loop, Responder respond) : loop_(loop), respond_(std::move(respond)), jobs_(loop) {}

  void serve_datagrams(Fd socket);
  // `place` is held until the connection ends.
  void serve_stream(Fd connection, const Endpoint& client, std::shared_ptr<void> place);

  // Answers the datagrams that have arrived already.
  void answer_waiting();

 private:
  Task<> answer_datagrams(Descriptor& socket);
  [[nodiscard]] bool answer_one(Descriptor& socket);
  Task<> answer_stream(Fd connection, Endpoint client, std::shared_ptr<void> place);

  Loop& loop_;
  Responder respond_;
  std::list<Descriptor> datagram_sockets_;
  JobSet jobs_;
};

}  // namespace srt
