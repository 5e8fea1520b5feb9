#pragma once

#include "proxy/gate/gate.hpp"
#include "proxy/request/exchange.hpp"
#include "proxy/upstream/connector.hpp"
#include "proxy/upstream/origin_pool.hpp"

namespace srt {

// The phase that finds an allowed request its way to the origin: a connection that it has to itself, new or from the
// pool, or a stream of one that its tunnel holds. It belongs to one worker.
class Forwarder {
 public:
  Forwarder(Loop& loop, const Limits& limits, const Gate& gate, Connector& connector, OriginPool& pool,
            const Responder& responder)
      : loop_(loop), limits_(limits), gate_(gate), connector_(connector), pool_(pool), responder_(responder) {}

  // A refusal means that the client has been sent nothing.
  Task<OrRefusal<Disposition>> forward(Request& request);

 private:
  struct Link;

  void take_idle(Request& request, Link& link);
  Task<OrRefusal<>> share(Request& request, Link& link);
  Task<OrRefusal<>> dial(Request& request, Link& link);
  void give_back(Request& request, Link& link, const Exchange& exchange);

  Loop& loop_;
  const Limits& limits_;
  const Gate& gate_;
  Connector& connector_;
  OriginPool& pool_;
  const Responder& responder_;
};

}  // namespace srt
