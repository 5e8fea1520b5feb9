#pragma once

#include <atomic>
#include <memory>

#include "certs/authority.hpp"
#include "policy/network_policy.hpp"
#include "proxy/credentials/vault.hpp"
#include "proxy/io/limits.hpp"
#include "proxy/io/quota.hpp"
#include "proxy/io/rate_limit.hpp"

namespace srt {

// With the parent proxies that the settings or our environment name.
[[nodiscard]] Result<std::shared_ptr<const NetworkPolicy>> policy_from(NetworkSettings settings);

class WorkloadMetrics;

// What a workload is using. It goes with the name, and so outlasts a reload.
struct Account {
  std::string name;
  const WorkloadMetrics* metrics = nullptr;  // Set before any client is served.
  Quota connections;
  Quota tunnels;
  Quota buffered_bytes;
  RateLimit new_connections;
  std::atomic<bool> out_of_tunnels = false;
  std::shared_ptr<certs::Authority> generated_authority;
};

// The clients that one policy governs. Once it has been set up, it is safe to use from any thread.
class Workload {
 public:
  // There is an authority exactly if the policy terminates TLS.
  Workload(std::shared_ptr<const NetworkPolicy> policy, std::shared_ptr<certs::Authority> authority)
      : policy_(std::move(policy)), authority_(std::move(authority)) {}

  // If the settings ask for an authority to be generated, `generated` is used, or else set.
  [[nodiscard]] static Result<std::shared_ptr<Workload>> from(NetworkSettings settings,
                                                              std::shared_ptr<certs::Authority>* generated = nullptr);

  // These set it up, before any client is served.
  void set_account(std::shared_ptr<Account> account, const WorkloadLimits& limits);
  void set_vault(std::unique_ptr<Vault> vault) { vault_ = std::move(vault); }

  // The same account, limits and secrets under a narrower policy. `spare` signs if this workload has no authority.
  [[nodiscard]] std::shared_ptr<Workload> under(std::shared_ptr<const NetworkPolicy> policy,
                                                std::shared_ptr<certs::Authority> spare) const;

  // Each request takes a snapshot, and keeps it to its end.
  [[nodiscard]] std::shared_ptr<const NetworkPolicy> policy() const { return policy_.load(); }
  void set_policy(std::shared_ptr<const NetworkPolicy> next) { policy_ = std::move(next); }
  void update(NetworkSettings next) { policy_ = policy()->updated(std::move(next)); }

  [[nodiscard]] certs::Authority* authority() const { return authority_.get(); }
  [[nodiscard]] Vault* vault() const { return vault_.get(); }  // Null if there are no secrets.
  [[nodiscard]] Account& account() const { return *account_; }
  [[nodiscard]] const std::shared_ptr<Account>& shared_account() const { return account_; }
  [[nodiscard]] const WorkloadLimits& limits() const { return limits_; }

  [[nodiscard]] OrRefusal<Quota::Slot> take_connection_slot(Duration now);
  // Null if `limit` terminated tunnels are open.
  [[nodiscard]] Quota::Slot take_tunnel_slot(std::size_t limit);
  // True once when the slots have run out, and not again until half have been free.
  [[nodiscard]] bool newly_out_of_tunnels() { return !account_->out_of_tunnels.exchange(true); }

 private:
  std::atomic<std::shared_ptr<const NetworkPolicy>> policy_;
  std::shared_ptr<certs::Authority> authority_;
  std::shared_ptr<Vault> vault_;
  std::shared_ptr<Account> account_;
  WorkloadLimits limits_;
};

}  // namespace srt
