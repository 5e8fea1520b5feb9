#include "proxy/io/limits.hpp"

#include <algorithm>

#include "policy/workloads.hpp"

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
  take(limits.last_bytes, settings.drain_timeout);
  take(limits.upgrade, settings.upgrade_timeout);
  limits.budgets = with_defaults({}, settings);
  limits.connections = std::min(limits.connections, connections);
  return limits;
}

WorkloadLimits Limits::for_workload(const WorkloadLimitSettings& settings, bool is_alone) const {
  const auto share = [&](const std::optional<int>& own, std::size_t all) -> std::size_t {
    return own ? *own : is_alone ? all : (all + 1) / 2;
  };
  const WorkloadLimitSettings budget = with_defaults(settings, budgets);
  return {share(settings.connections, connections),
          share(settings.new_connections_per_second, new_connections_per_second),
          share(settings.buffered_bytes, buffered_bytes),
          settings.idle_timeout.value_or(idle_tunnel),
          budget.upload_period.value_or(1h),
          budget.upload_bytes.value_or(0),
          budget.bytes_per_second.value_or(0),
          budget.request_body_bytes.value_or(0)};
}

}  // namespace srt
