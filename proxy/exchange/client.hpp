#pragma once

#include <memory>

#include "policy/network_policy.hpp"
#include "proxy/io/pipe_pool.hpp"
#include "proxy/observe/log.hpp"
#include "proxy/observe/metrics.hpp"
#include "proxy/upstream/dialer.hpp"
#include "proxy/upstream/origin_pool.hpp"

namespace srt {

// What all workers share.
struct Commons {
  const Limits& limits;
  Metrics& metrics;
  Log& log;
  std::vector<Endpoint> own_listeners;
};

// What one worker lends to its connections.
struct Services : Commons {
  Services(Loop& worker_loop, const Commons& commons)
      : Commons(commons),
        loop(worker_loop),
        dialer(loop, limits, metrics, own_listeners),
        origins(loop, limits),
        pipes(limits.pipes_per_worker) {}

  Loop& loop;
  Dialer dialer;
  OriginPool origins;
  PipePool pipes;
};

// The clients that one policy governs.
class Workload {
 public:
  explicit Workload(std::shared_ptr<const NetworkPolicy> policy) : policy_(std::move(policy)) {}

  // Each request takes a snapshot, and keeps it to its end.
  [[nodiscard]] std::shared_ptr<const NetworkPolicy> policy() const { return policy_; }

 private:
  std::shared_ptr<const NetworkPolicy> policy_;
};

// Who is at the other end of an accepted connection.
struct Client {
  Services& services;
  std::shared_ptr<Workload> workload;
  std::uint64_t id;  // Never 0, and never used again by this worker.
};

}  // namespace srt
