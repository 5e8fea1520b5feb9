#include "proxy/io/limits.hpp"

#include <algorithm>

namespace srt {

Limits Limits::for_descriptors(std::size_t descriptors, std::size_t workers) {
  const std::size_t fixed = 24 + 8 * workers;  // Listeners, loops, resolver sockets.
  const std::size_t available = descriptors - std::min(descriptors, fixed);
  const std::size_t spare = available / 8;
  return {
      .connections = std::max<std::size_t>((available - spare) / 2, 1),  // Each may need an origin connection too.
      .attached_sockets_per_user = descriptors / 2,
      .idle_origins_per_worker = std::min<std::size_t>(spare / workers / 2, 1024),
      .pipes_per_worker = std::min<std::size_t>(spare / workers / 4, 32),
  };
}

Limits Limits::with(const LimitSettings& settings) const {
  Limits limits = *this;
  const auto take = [](auto& limit, const auto& setting) {
    if (setting) limit = *setting;
  };
  take(limits.connections, settings.connections);
  take(limits.new_connections_per_second, settings.new_connections_per_second);
  take(limits.buffered_bytes, settings.buffered_bytes);
  take(limits.idle_tunnel, settings.idle_timeout);
  take(limits.attachments_per_user, settings.attachments_per_user);
  take(limits.head_bytes, settings.head_bytes);
  take(limits.head, settings.head_timeout);
  take(limits.keep_alive, settings.keep_alive_timeout);
  take(limits.drain_delay, settings.drain_delay);
  take(limits.drain, settings.drain_timeout);
  limits.connections = std::min(limits.connections, connections);
  return limits;
}

WorkloadLimits Limits::for_workload(const WorkloadLimitSettings& settings, std::size_t workloads) const {
  const auto share = [&](const std::optional<int>& own, std::size_t all) -> std::size_t {
    return own ? *own : workloads > 1 ? (all + 1) / 2 : all;
  };
  return {share(settings.connections, connections),
          share(settings.new_connections_per_second, new_connections_per_second),
          share(settings.buffered_bytes, buffered_bytes), settings.idle_timeout.value_or(idle_tunnel)};
}

}  // namespace srt
