#pragma once

#include "proxy/ingress/request_server.hpp"
#include "proxy/protocol/sniffer.hpp"
#include "proxy/protocol/socks5.hpp"
#include "proxy/tls/terminator.hpp"

namespace srt {

// Takes a client that wants a tunnel through the gate. It returns the tunnel, to be relayed or read. It belongs to one
// worker.
class TunnelServer {
 public:
  using Negotiation = Task<std::optional<Tunnel>>;

  TunnelServer(Loop& loop, const Limits& limits, const Gate& gate, Connector& connector, tls::Terminator& terminator,
               RequestServer& requests, const Responder& responder)
      : loop_(loop),
        limits_(limits),
        gate_(gate),
        connector_(connector),
        terminator_(terminator),
        requests_(requests),
        responder_(responder) {}

  Negotiation serve_connect(Attempt& attempt, http::Connection& connection, const http::Head& request);
  // These two take an attempt that is aimed already.
  Negotiation serve_socks(Attempt& attempt, std::unique_ptr<Stream> stream);        // In socks.cpp.
  Negotiation serve_transparent(Attempt& attempt, std::unique_ptr<Stream> stream);  // In transparent.cpp.

  // For a client that takes itself to be connected to its origin. It is told why in the protocol that it begins to
  // speak: SSH, HTTP/1.x or HTTP/2, the last two also inside TLS. Any other gets a reset. In late_refusal.cpp.
  Negotiation refuse_late(Attempt& attempt, Refusal refusal, std::unique_ptr<Stream> stream);

 private:
  Task<Opened> dial(Attempt& attempt, Stream& client);
  // Dials, unless `origin` is there already. It takes `client` only if it succeeds.
  Task<OrRefusal<Tunnel>> open_opaque(Attempt& attempt, std::unique_ptr<Stream>& client,
                                      std::unique_ptr<Stream> origin);
  Task<OrRefusal<Tunnel>> settle_and_open_opaque(Attempt& attempt, std::unique_ptr<Stream>& client,
                                                 std::unique_ptr<Stream> origin);
  Negotiation intercept(Attempt& attempt, std::unique_ptr<Stream> stream, Quota::Slot slot, bool may_be_ssh);

  // In termination.cpp.
  [[nodiscard]] static OrRefusal<Quota::Slot> take_slot(const Attempt& attempt);
  Negotiation serve_tls(Attempt& attempt, std::unique_ptr<Stream> stream, std::unique_ptr<Stream> origin,
                        Timer& deadline, Quota::Slot slot);
  Negotiation terminate(Attempt& attempt, std::unique_ptr<Stream> stream, Timer& deadline, Quota::Slot slot);

  // In transparent.cpp.
  Negotiation serve_by_first_bytes(Attempt& attempt, std::unique_ptr<Stream> stream);
  Task<OrRefusal<Sniffed>> sniff(Attempt& attempt, Stream& stream, std::unique_ptr<Stream>& origin);

  // In late_refusal.cpp.
  Task<> refuse_in_tls(Attempt& attempt, const Refusal& refusal, std::unique_ptr<Stream> stream);
  Task<> say_last(Stream& stream, std::string bytes);

  Loop& loop_;
  const Limits& limits_;
  const Gate& gate_;
  Connector& connector_;
  tls::Terminator& terminator_;
  RequestServer& requests_;
  const Responder& responder_;
};

// Takes a SOCKS5 client as far as its request, which must come by `deadline`. If there is none, it has been told why.
Task<std::optional<socks5::Request>> read_socks_request(Client& client, Recorder& recorder, Stream& stream,
                                                        Timer& deadline);

}  // namespace srt
