#pragma once

#include <string_view>

#include "policy/decision.hpp"
#include "proxy/exchange/client.hpp"

namespace srt {

// One request or tunnel on its way through the gate. However it goes, it is recorded here, once.
class Attempt {
 public:
  Attempt(Client& client, Protocol protocol)
      : client_(client), policy_(client.workload->policy()), protocol_(protocol) {}

  // `host` is as the client spelt it, and must outlive the attempt.
  [[nodiscard]] OrRefusal<> judge(std::string_view host, std::uint16_t port);
  // After judge() has agreed. The address check may still refuse, and the client may leave.
  Task<Dialer::Dialled> dial(Stream& client);

  void record_admission();
  void record(const Refusal& refusal);

  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] const std::shared_ptr<const NetworkPolicy>& policy() const { return policy_; }
  [[nodiscard]] const Destination& destination() const { return admission_->destination; }
  [[nodiscard]] std::string_view host() const { return host_; }

 private:
  Client& client_;
  std::shared_ptr<const NetworkPolicy> policy_;
  std::optional<Admission> admission_;
  std::string_view host_;
  std::uint16_t port_ = 0;
  Protocol protocol_;
  bool counted_ = false;
};

}  // namespace srt
