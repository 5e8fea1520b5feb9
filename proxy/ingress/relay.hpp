#pragma once

#include "proxy/credentials/body_filter.hpp"
#include "proxy/gate/attempt.hpp"
#include "proxy/ingress/server_name_screen.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/os/pipe_pool.hpp"

namespace srt {

// Of a tunnel whose requests are read, and which so has no one origin.
struct TunnelReading {
  bool is_terminated = false;
  std::optional<std::string> server_name;
  Quota::Slot slot;  // Among its workload's terminated tunnels.
};

// Whatever negotiates one returns it, where it could have run it: that frees all that the negotiation needed.
struct Tunnel {
  std::unique_ptr<Stream> client;
  std::unique_ptr<Stream> origin;
  std::unique_ptr<ServerNameScreen> screen;  // For what the client sends first.
  std::unique_ptr<StreamFilter> filter;      // For all that the origin sends.
  std::unique_ptr<Attempt> attempt;          // Null if it is part of a request, which has switched protocols.
  std::unique_ptr<TunnelReading> reading;    // Null if it is to be relayed.
  bool holds_slot = false;                   // Among its workload's terminated tunnels.
};

// It belongs to one worker.
class Relay {
 public:
  Relay(Loop& loop, const Limits& limits) : loop_(loop), limits_(limits), pipes_(limits.pipes_per_worker) {}

  // Until both directions have ended. A half-close passes through, and a reset stays a reset.
  Task<> run(Tunnel& tunnel, Record& record);

 private:
  Loop& loop_;
  const Limits& limits_;
  PipePool pipes_;
};

}  // namespace srt
