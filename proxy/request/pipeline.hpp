#pragma once

#include "proxy/request/forwarder.hpp"
#include "proxy/request/phases.hpp"

namespace srt {

// Takes each request through its phases, in one direction. It belongs to one worker.
class Pipeline {
 public:
  Pipeline(Loop& loop, const Limits& limits, const Gate& gate, Forwarder& forwarder, const Responder& responder)
      : loop_(loop), limits_(limits), gate_(gate), forwarder_(forwarder), responder_(responder) {}

  Task<Disposition> run(Request& request);

 private:
  Task<OrRefusal<Disposition>> pass(Request& request);

  Loop& loop_;
  const Limits& limits_;
  const Gate& gate_;
  Forwarder& forwarder_;
  const Responder& responder_;
};

}  // namespace srt
