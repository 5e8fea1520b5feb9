#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "certs/authority.hpp"
#include "policy/network_policy.hpp"
#include "policy/violation.hpp"
#include "proxy/credentials/vault.hpp"
#include "proxy/io/quota.hpp"

namespace srt {

// The clients that one policy governs. Safe to use from any thread.
class Workload {
 public:
  using Listener = std::function<void(const Violation&)>;

  // There is an authority exactly if the policy terminates TLS.
  Workload(std::shared_ptr<const NetworkPolicy> policy, std::shared_ptr<certs::Authority> authority)
      : policy_(std::move(policy)), authority_(std::move(authority)) {}

  // With the authority that the settings ask for, and the parent proxies that they or our environment name.
  [[nodiscard]] static Result<std::shared_ptr<Workload>> from(NetworkSettings settings);

  // Each request takes a snapshot, and keeps it to its end.
  [[nodiscard]] std::shared_ptr<const NetworkPolicy> policy() const { return policy_.load(); }
  void update(NetworkSettings next) { policy_ = policy()->updated(std::move(next)); }

  [[nodiscard]] certs::Authority* authority() const { return authority_.get(); }

  // Null if there are no secrets. Set it before any client is served.
  [[nodiscard]] Vault* vault() const { return vault_.get(); }
  void set_vault(std::unique_ptr<Vault> vault) { vault_ = std::move(vault); }

  // Set the listener before any client is served. It is called on the thread of the worker that refused.
  void on_violation(Listener listener) { listener_ = std::move(listener); }
  void report(const Violation& violation) const {
    if (listener_) listener_(violation);
  }

  // Null if `limit` terminated tunnels are open.
  [[nodiscard]] Quota::Slot take_tunnel_slot(std::size_t limit);
  // True once when the slots have run out, and not again until half have been free.
  [[nodiscard]] bool newly_out_of_tunnels() { return !out_of_tunnels_.exchange(true); }

 private:
  std::atomic<std::shared_ptr<const NetworkPolicy>> policy_;
  Listener listener_;
  std::shared_ptr<certs::Authority> authority_;
  std::unique_ptr<Vault> vault_;
  Quota tunnels_;
  std::atomic<bool> out_of_tunnels_ = false;
};

}  // namespace srt
