#include "proxy/tenancy/workload.hpp"

#include <cstdlib>

namespace srt {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

Result<std::shared_ptr<certs::Authority>> authority_for(const std::optional<TlsTerminateSettings>& settings,
                                                        std::shared_ptr<certs::Authority>* generated) {
  if (!settings) return nullptr;
  const bool is_kept = generated != nullptr && !settings->ca_cert_path;
  if (is_kept && *generated) return *generated;
  auto authority = certs::Authority::from_settings(*settings);
  if (is_kept && authority) *generated = *authority;
  return authority;
}

}  // namespace

Result<std::shared_ptr<const NetworkPolicy>> policy_from(NetworkSettings settings) {
  auto parents = Parents::from(settings.parent_proxy, variable);
  if (!parents) return failure_of(parents);
  return std::make_shared<NetworkPolicy>(std::move(settings), std::make_shared<Parents>(std::move(*parents)));
}

Result<std::shared_ptr<Workload>> Workload::from(NetworkSettings settings,
                                                 std::shared_ptr<certs::Authority>* generated) {
  auto authority = authority_for(settings.tls_terminate, generated);
  if (!authority) return failure_of(authority);
  auto policy = policy_from(std::move(settings));
  if (!policy) return failure_of(policy);
  return std::make_shared<Workload>(std::move(*policy), std::move(*authority));
}

void Workload::set_account(std::shared_ptr<Account> account, const WorkloadLimits& limits) {
  account_ = std::move(account);
  limits_ = limits;
}

std::shared_ptr<Workload> Workload::under(std::shared_ptr<const NetworkPolicy> policy,
                                          std::shared_ptr<certs::Authority> spare) const {
  auto narrower = std::make_shared<Workload>(std::move(policy), std::move(spare));
  if (authority_) narrower->authority_ = authority_;
  narrower->vault_ = vault_;
  narrower->set_account(account_, limits_);
  return narrower;
}

OrRefusal<Quota::Slot> Workload::take_connection_slot(Duration now) {
  Quota::Slot slot = account_->connections.take(limits_.connections);
  if (!slot) {
    return refuse(Cause::connection_limit, "this workload has too many connections open", "limits.connections");
  }
  if (account_->new_connections.admit(now, limits_.new_connections_per_second)) return slot;
  return refuse(Cause::rate_limit, "this workload is opening connections too fast", "limits.newConnectionsPerSecond");
}

Quota::Slot Workload::take_tunnel_slot(std::size_t limit) {
  if (account_->tunnels.used() <= limit / 2) account_->out_of_tunnels = false;
  return account_->tunnels.take(limit);
}

}  // namespace srt
