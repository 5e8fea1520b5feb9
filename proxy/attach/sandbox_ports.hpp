#pragma once

#include <list>

#include "proxy/attach/embedder_link.hpp"
#include "proxy/ingress/dns_server.hpp"
#include "proxy/ingress/name_service.hpp"
#include "proxy/ingress/sessions.hpp"
#include "proxy/ingress/socket_source.hpp"

namespace srt {

// Serves the sockets of one sandbox, and the connections that come by them.
class SandboxPorts {
 public:
  // `embedder` may be null.
  SandboxPorts(Loop& loop, Ingress& ingress, Recorder& recorder, const EmbedderLink* embedder, Sandbox& sandbox,
               std::shared_ptr<const Configuration> configuration);

  // Fails if the socket is not what its use needs, or that use takes a launcher that is `trusted`.
  [[nodiscard]] static Result<> check(control::SocketUse use, const Fd& socket, bool trusted);
  // For a socket that has passed that. A launcher that is trusted has no `share`.
  void open(control::SocketUse use, Fd socket, const std::shared_ptr<void>& share);

  void follow(std::shared_ptr<const Configuration> configuration);
  void close_all(std::optional<Cause> cause) { sessions_.close_all(cause); }
  // For when the sandbox has ended. A client that takes itself to be connected may have sent and gone before we came
  // to it, so this serves what is waiting. Fails if accepting takes too long.
  Task<Result<>> finish();

 private:
  [[nodiscard]] bool take(Accepted& connection, control::SocketUse use, const Endpoint& place);
  [[nodiscard]] std::optional<FixedTarget> target_of(const Accepted& connection, control::SocketUse use,
                                                     const Endpoint& place);
  Task<> lead_inside(Arrival arrival);
  Task<Result<>> stop_accepting();
  [[nodiscard]] std::string answer_query(std::string_view query);
  [[nodiscard]] bool might_be_approved(const Host& name, const Question& question) const;

  Loop& loop_;
  Recorder& recorder_;
  const EmbedderLink* embedder_;
  Sandbox& sandbox_;
  std::shared_ptr<const Configuration> configuration_;
  NameTable names_;
  NameService name_service_;
  Quota dns_streams_;
  DnsServer dns_;
  std::optional<SocketSource> source_;
  Sessions sessions_;
  JobSet leading_inside_{loop_};
  std::list<Acceptor> acceptors_;
};

}  // namespace srt
