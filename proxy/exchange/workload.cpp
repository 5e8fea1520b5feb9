#include "proxy/exchange/workload.hpp"

#include <cstdlib>

namespace srt {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace

Result<std::shared_ptr<Workload>> Workload::from(NetworkSettings settings) {
  auto parents = Parents::from(settings.parent_proxy, variable);
  if (!parents) return failure_of(parents);
  auto authority = settings.tls_terminate ? certs::Authority::from_settings(*settings.tls_terminate) : nullptr;
  if (!authority) return failure_of(authority);
  auto policy = std::make_shared<NetworkPolicy>(std::move(settings), std::make_shared<Parents>(std::move(*parents)));
  return std::make_shared<Workload>(std::move(policy), std::move(*authority));
}

Quota::Slot Workload::take_tunnel_slot(std::size_t limit) {
  if (tunnels_.used() <= limit / 2) out_of_tunnels_ = false;
  return tunnels_.take(limit);
}

}  // namespace srt
