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

  // What the client asks for, as it spelt it. The text must outlive the attempt.
  void aim(std::string_view host, std::uint16_t port);
  void describe_request(std::string_view method, std::string_view target, bool secure);

  [[nodiscard]] OrRefusal<> judge(Sight sight);
  // Whether bytes that we cannot read may pass at all.
  [[nodiscard]] OrRefusal<> judge_opacity() const;

  // After judge() has agreed. The address check may still refuse, and the client may leave.
  Task<Opened> open_tunnel(Stream& client);
  Task<Opened> open_for_requests(Stream& client);

  void record_admission();
  void record(const Refusal& refusal);

  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] const std::shared_ptr<const NetworkPolicy>& policy() const { return policy_; }
  [[nodiscard]] const Destination& destination() const { return admission_->destination; }  // Once judge() agrees.
  [[nodiscard]] Protocol protocol() const { return protocol_; }
  [[nodiscard]] std::string_view host() const { return host_; }

 private:
  [[nodiscard]] std::optional<Violation> violation_for(const Refusal& refusal) const;
  [[nodiscard]] std::string request_line() const;

  Client& client_;
  std::shared_ptr<const NetworkPolicy> policy_;
  std::optional<Admission> admission_;
  std::string_view host_;
  std::string_view method_;
  std::string_view target_;
  std::uint16_t port_ = 0;
  Protocol protocol_;
  bool secure_ = false;
  bool counted_ = false;
};

}  // namespace srt
