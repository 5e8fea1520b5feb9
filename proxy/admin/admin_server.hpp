#pragma once

#include <list>

#include "proxy/admin/calls.hpp"
#include "proxy/ingress/acceptor.hpp"
#include "proxy/protocol/http/connection.hpp"
#include "proxy/record/log.hpp"

namespace srt {

// Serves the admin API over HTTP/1.1. It belongs to the main loop.
class AdminServer {
 public:
  AdminServer(Loop& loop, Log& log, Metrics& metrics, Fleet& fleet)
      : loop_(loop), log_(log), metrics_(metrics), fleet_(fleet) {}

  // A listener with no number is the Unix socket.
  void add_listener(Fd socket, ListenerNumber number) { listeners_.emplace_back(std::move(socket), number); }

  void accept();
  // Leaves new connections waiting, and finishes when the present ones have been answered and closed.
  Task<> pause();
  void close_listeners();

 private:
  struct Answer {
    int status;
    std::string body;
  };

  // How a client came in, which is judged again for each request.
  struct Administrator {
    ListenerNumber listener;
    std::shared_ptr<const ListenerRules> rules;
    std::vector<std::string> names;
    std::optional<Error> refusal;
  };

  [[nodiscard]] bool take(Accepted& connection, ListenerNumber number);
  Task<> serve(std::unique_ptr<Stream> stream, std::optional<Endpoint> peer, Administrator client, Quota::Slot slot);
  Task<std::optional<http::Head>> await_request(http::Connection& connection);
  Task<OrRejection<Answer>> answer(const Administrator& client, const http::Head& request,
                                   http::Connection& connection);
  [[nodiscard]] OrRejection<> authorise(const Administrator& client) const;
  Task<OrRejection<Answer>> carry_out(AdminCall call, std::string body);

  Loop& loop_;
  Log& log_;
  Metrics& metrics_;
  Fleet& fleet_;
  std::vector<std::pair<Fd, ListenerNumber>> listeners_;
  bool is_paused_ = false;
  Event paused_;
  Quota open_, handshakes_, refusals_;
  JobSet connections_{loop_};
  std::list<Acceptor> acceptors_;
};

}  // namespace srt
