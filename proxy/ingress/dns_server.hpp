#pragma once

#include <functional>
#include <list>
#include <string>

#include "proxy/io/descriptor.hpp"
#include "proxy/io/quota.hpp"

namespace srt {

// Carries DNS messages over UDP and TCP.
class DnsServer {
 public:
  using Responder = std::function<std::string(std::string_view query)>;  // An empty reply is not sent.

  DnsServer(Loop& loop, Responder respond) : loop_(loop), respond_(std::move(respond)), jobs_(loop) {}

  void serve_datagrams(Fd socket);
  // Moves from `connection` unless there is no room.
  void serve_stream(Fd& connection);

  // Answers the datagrams that have arrived already.
  void answer_waiting();

 private:
  Task<> answer_datagrams(Descriptor& socket);
  [[nodiscard]] bool answer_one(Descriptor& socket);
  Task<> answer_stream(Fd connection, Quota::Slot slot);

  Loop& loop_;
  Responder respond_;
  std::list<Descriptor> datagram_sockets_;
  Quota streams_;
  JobSet jobs_;
};

}  // namespace srt
