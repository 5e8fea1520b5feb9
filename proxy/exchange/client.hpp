#pragma once

#include <memory>

#include "proxy/exchange/dialect.hpp"
#include "proxy/exchange/workload.hpp"
#include "proxy/io/pipe_pool.hpp"
#include "proxy/observe/log.hpp"
#include "proxy/observe/metrics.hpp"
#include "proxy/tls/terminator.hpp"
#include "proxy/upstream/connector.hpp"
#include "proxy/upstream/origin_pool.hpp"

namespace srt {

class DeciderLink;

// What all workers share.
struct Commons {
  const Limits& limits;
  Metrics& metrics;
  Log& log;
  tls::Terminator& terminator;
  tls::Verifier& verifier;
  Quota& buffered_bytes;
  Dialect dialect;
  DeciderLink* decider = nullptr;
  std::vector<Endpoint> own_listeners;
};

// What one worker lends to its connections.
struct Services : Commons {
  Services(Loop& worker_loop, const Commons& commons)
      : Commons(commons),
        loop(worker_loop),
        dialer(loop, limits, metrics, own_listeners),
        connector(loop, limits, dialer, verifier),
        origins(loop, limits),
        pipes(limits.pipes_per_worker) {}

  Loop& loop;
  Dialer dialer;
  Connector connector;
  OriginPool origins;
  PipePool pipes;
};

// Who is at the other end of an accepted connection.
struct Client {
  Services& services;
  std::shared_ptr<Workload> workload;
  std::uint64_t id;              // Never 0, and never used again by this worker.
  bool has_own_origins = false;  // In the pool, for no one else to use.
};

}  // namespace srt
