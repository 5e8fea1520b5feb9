#pragma once

#include <cstddef>
#include <optional>

#include "base/units.hpp"
#include "policy/settings/appliance.hpp"
#include "proxy/io/duration.hpp"

namespace srt {

// The part of the limits that each workload has for itself.
struct WorkloadLimits {
  std::size_t connections = 0;
  std::size_t new_connections_per_second = 0;
  std::size_t buffered_bytes = 0;
  Duration idle_tunnel{};
  Duration upload_period = 1h;
  std::uint64_t upload_bytes = 0;  // These three are 0 for no limit.
  std::uint64_t bytes_per_second = 0;
  std::uint64_t request_body_bytes = 0;
};

// How long the proxy waits, and how many descriptors it spends on what. srt-proxy(1) states each figure.
struct Limits {
  Duration head = 10s;        // For a whole request head, or a whole SOCKS request.
  Duration keep_alive = 6s;   // Between a response and the next request.
  Duration dial = 30s;        // For the lookup and the connection together.
  Duration stall = 300s;      // For an unfinished upload, or unread output, to move.
  Duration abandoned = 30s;   // For a response to move once its client has half-closed.
  Duration idle_tunnel = 1h;  // For a tunnel to carry anything.
  Duration idle_origin = 4s;  // In the pool: less than the 5 s after which common servers hang up.
  Duration linger = 2s;       // For a client to stop sending, after our last answer.
  Duration drain_delay = 0s;  // Between failing /readyz and closing the listeners.
  Duration drain = 1s;        // For open connections to finish after that.
  Duration last_bytes = 1s;   // For what a sandbox sent to arrive, once it has ended.
  Duration upgrade = 24h;     // For the connections of a process that has been replaced to finish.

  std::optional<std::size_t> head_bytes;  // In place of the dialect's.
  WorkloadLimitSettings budgets;          // Of each workload that has none of its own.
  std::size_t attachments_per_user = 512;
  std::size_t new_connections_per_second = 200'000;
  std::size_t buffered_bytes = 256 * mib;  // Of request bodies that are gathered to be measured or signed.

  std::size_t connections = 0;
  std::size_t attached_sockets_per_user = 0;
  std::size_t idle_origins_per_worker = 0;
  std::size_t pipes_per_worker = 0;

  // Shares out a budget of open files.
  [[nodiscard]] static Limits for_descriptors(std::size_t descriptors, std::size_t workers);

  [[nodiscard]] Limits with(const LimitSettings& settings) const;
  // Unless it says otherwise, one workload among several cannot take all there is.
  [[nodiscard]] WorkloadLimits for_workload(const WorkloadLimitSettings& settings, bool is_alone) const;
};

}  // namespace srt
