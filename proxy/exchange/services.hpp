#pragma once

#include <memory>

#include "proxy/exchange/dialect.hpp"
#include "proxy/io/pipe_pool.hpp"
#include "proxy/io/quota.hpp"
#include "proxy/io/rate_limit.hpp"
#include "proxy/observe/audit_log.hpp"
#include "proxy/observe/log.hpp"
#include "proxy/observe/metrics.hpp"
#include "proxy/tls/terminator.hpp"
#include "proxy/upstream/connector.hpp"
#include "proxy/upstream/origin_pool.hpp"

namespace srt {

class DeciderLink;
class HostLink;

// What every worker is given.
struct Commons {
  Limits limits;
  Metrics& metrics;
  Log& log;
  tls::Terminator& terminator;
  tls::Verifier& verifier;
  Quota& connections;
  std::atomic<std::uint64_t>& connections_seen;
  Quota& buffered_bytes;
  RateLimit& new_connections;
  Dialect dialect;
  DeciderLink* decider = nullptr;
  HostLink* host = nullptr;
  AuditLog* audit = nullptr;
  std::vector<Endpoint> own_listeners;

  [[nodiscard]] std::uint64_t next_connection_id() const { return connections_seen.fetch_add(1) + 1; }
};

// What one worker lends to its connections.
struct Services : Commons {
  Services(Loop& worker_loop, const Commons& commons)
      : Commons(commons),
        loop(worker_loop),
        machine(own_listeners),
        dialer(loop, limits, metrics, machine),
        connector(loop, limits, dialer, verifier),
        origins(loop, limits),
        pipes(limits.pipes_per_worker) {}

  [[nodiscard]] std::size_t max_request_head() const { return limits.head_bytes.value_or(dialect.max_request_head); }

  Loop& loop;
  Machine machine;
  Dialer dialer;
  Connector connector;
  OriginPool origins;
  PipePool pipes;
  bool draining = false;  // Each response is the last on its connection.
  Event drain_begun;
};

}  // namespace srt
