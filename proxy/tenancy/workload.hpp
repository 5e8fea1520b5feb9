#pragma once

#include <atomic>
#include <memory>

#include "certs/authority.hpp"
#include "policy/network_policy.hpp"
#include "proxy/credentials/origin_certificates.hpp"
#include "proxy/credentials/vault.hpp"
#include "proxy/io/latest.hpp"
#include "proxy/io/quota.hpp"
#include "proxy/io/rate_limit.hpp"
#include "proxy/tenancy/budget.hpp"
#include "proxy/tenancy/decider.hpp"
#include "proxy/tenancy/name_table.hpp"

namespace srt {

// The parent proxies that the settings name, or else our environment.
[[nodiscard]] Result<std::shared_ptr<const Parents>> parents_for(const NetworkSettings& settings,
                                                                 bool heeds_variables = true);

// Where a client fetches its workload's trust bundle, in plain HTTP. The proxy itself answers.
inline constexpr std::string_view ca_host = "ca.srt.internal";

class WorkloadMetrics;

// The workloads that have one label in the metrics: those of a template, or one that has none. Its series go with it.
struct MetricGroup {
  std::string label;
  Quota connections;
  std::atomic<std::size_t> connection_limit = 0;
  std::atomic<std::time_t> ca_expiry = 0;
  std::atomic<WorkloadMetrics*> series = nullptr;  // These two are the recorder's, from the first use on.
  std::shared_ptr<WorkloadMetrics> series_owner;
};

// What a workload is using. It goes with the name, and so outlasts a reload.
struct Account {
  explicit Account(std::string workload, std::string of_subject = {});

  // For the thread that answers lookups.
  [[nodiscard]] NameTable& name_table();

  const std::uint64_t id;  // Never used again.
  const std::string name;
  const std::string subject;  // Of a token. Each has an account of its own.
  Quota connections;
  Quota tunnels;
  Quota buffered_bytes;
  RateLimit new_connections, lookups, refused_lookups;
  Budget budget;
  std::atomic<bool> out_of_tunnels = false;
  Latest<NameTable> names;  // From its first lookup at the gateway on.
};

// The clients that one policy governs. Safe to use from any thread.
class Workload {
 public:
  // All but the account may be shared with other workloads, and all but that and the group may be null.
  struct Parts {
    std::shared_ptr<Account> account;
    std::shared_ptr<MetricGroup> group;
    std::shared_ptr<certs::Authority> authority;      // There is one exactly if the policy terminates TLS.
    std::shared_ptr<const std::string> trust_bundle;  // With that: what its clients should trust, in PEM.
    std::shared_ptr<Vault> vault;
    std::shared_ptr<const OriginCertificates> certificates;
    std::shared_ptr<Decider> decider;
    WorkloadLimits limits;
    std::string labels;         // As a JSON object, or empty.
    bool has_template = false;  // The group then has its name.
  };

  Workload(std::shared_ptr<const NetworkPolicy> policy, Parts parts)
      : latest_(policy.get()), policy_(std::move(policy)), parts_(std::move(parts)) {}

  // Each request takes a snapshot, and keeps it to its end.
  [[nodiscard]] std::shared_ptr<const NetworkPolicy> policy() const { return policy_.load(); }
  [[nodiscard]] bool still_has(const NetworkPolicy& policy) const { return latest_ == &policy; }  // It only reads.
  void set_policy(std::shared_ptr<const NetworkPolicy> next) {
    const NetworkPolicy* latest = next.get();
    policy_.store(std::move(next));
    latest_ = latest;
  }
  void update(NetworkSettings next) { set_policy(policy()->updated(std::move(next))); }

  [[nodiscard]] const Parts& parts() const { return parts_; }
  [[nodiscard]] certs::Authority* authority() const { return parts_.authority.get(); }
  [[nodiscard]] bool serves_ca_at(std::string_view host) const {
    return parts_.trust_bundle && equal_ignoring_case(host, ca_host);
  }
  [[nodiscard]] Vault* vault() const { return parts_.vault.get(); }
  [[nodiscard]] Decider* decider() const { return parts_.decider.get(); }
  [[nodiscard]] Account& account() const { return *parts_.account; }
  [[nodiscard]] MetricGroup& group() const { return *parts_.group; }
  [[nodiscard]] const WorkloadLimits& limits() const { return parts_.limits; }

  [[nodiscard]] OrRefusal<Quota::Slot> take_connection_slot(Duration now) const;

  // Null if `limit` terminated tunnels are open.
  [[nodiscard]] Quota::Slot take_tunnel_slot(std::size_t limit) const;
  // True once when the slots have run out, and not again until half have been free.
  [[nodiscard]] bool newly_out_of_tunnels() const { return !account().out_of_tunnels.exchange(true); }

 private:
  std::atomic<const NetworkPolicy*> latest_;
  Latest<const NetworkPolicy> policy_;
  const Parts parts_;
};

// `decider` may be null.
[[nodiscard]] inline const Dialect& dialect_with(const Decider* decider) {
  static constexpr Dialect plain;
  return decider != nullptr ? decider->dialect : plain;
}

}  // namespace srt
