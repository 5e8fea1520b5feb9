#pragma once

#include <array>
#include <string_view>

#include "policy/decision.hpp"
#include "proxy/exchange/client.hpp"

namespace srt {

// One request or tunnel on its way through the gate. However it goes, it is recorded here, once.
class Attempt {
 public:
  // For a client that has no workload, it can only record a refusal.
  Attempt(Client& client, Protocol protocol)
      : client_(client),
        workload_(client.workload()),
        policy_(workload_ ? workload_->policy() : nullptr),
        protocol_(protocol) {}

  // What the client asks for, as it spelt it. The text must outlive the attempt.
  void aim(std::string_view host, std::uint16_t port);
  void describe_request(std::string_view method, std::string_view target, bool secure);
  void describe_fields(const Fields& fields) { fields_ = &fields; }

  [[nodiscard]] OrRefusal<> judge(Sight sight);
  [[nodiscard]] OrRefusal<> judge_request(const RequestView& request);
  // Whether bytes that we cannot read may pass at all.
  [[nodiscard]] OrRefusal<> judge_opacity() const;
  // judge() and judge_opacity(), for a tunnel in which nothing can be read.
  [[nodiscard]] OrRefusal<> judge_as_opaque();

  // `judged` is what `judgement` has just given. While that is a refusal whose question the embedding program answers,
  // this calls it again. `client` is a socket or a channel; if it leaves, the question is withdrawn.
  Task<OrRefusal<>> appeal(auto& client, OrRefusal<> judged, auto judgement) {
    while (!judged && can_ask(judged.error())) {
      judged = co_await race(client_.services.loop, departure_of<OrRefusal<>>(client), ask(judged.error()));
      if (judged) judged = judgement();
    }
    co_return judged;
  }
  // Each judges, and appeals if need be.
  Task<OrRefusal<>> settle(auto& client, Sight sight) {
    return appeal(client, judge(sight), [this, sight] { return judge(sight); });
  }
  Task<OrRefusal<>> settle_as_opaque(auto& client) {
    return appeal(client, judge_as_opaque(), [this] { return judge_as_opaque(); });
  }
  // Refuses until the embedding program, if it filters requests, has approved this one.
  [[nodiscard]] OrRefusal<> pass_filter() const;

  // After judge() has agreed. The address check may still refuse, and the client may leave.
  Task<Opened> open_tunnel(Stream& client);
  Task<Opened> open_for_requests(http::Channel& client, tls::Versions versions);

  // Records the admission, and that this is what the client is now doing. `origin` is null if none is open yet.
  void begin_errand(Stream* origin, Sight sight);
  void record_admission(std::optional<Endpoint> address = std::nullopt);
  void record(const Refusal& refusal);

  [[nodiscard]] Client& client() const { return client_; }
  [[nodiscard]] Workload& workload() const { return *workload_; }
  [[nodiscard]] const std::shared_ptr<const NetworkPolicy>& policy() const { return policy_; }
  [[nodiscard]] const Destination& destination() const { return admission_->destination; }  // Once judge() agrees.
  [[nodiscard]] bool only_reported() const { return admission_->unlisted; }
  [[nodiscard]] Protocol protocol() const { return protocol_; }
  [[nodiscard]] std::string_view host() const { return host_; }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  [[nodiscard]] Route route() const;
  // The operator's, then the command's. Either may be null.
  [[nodiscard]] std::array<Vault*, 2> vaults() const;
  [[nodiscard]] bool has_secret_for_host() const;
  // Whether a secret could come back in TLS or HTTP, which the policy lets us read.
  [[nodiscard]] bool must_be_read() const { return has_secret_for_host() && policy_->terminates(destination()); }

 private:
  template <class Outcome>
  static Task<Outcome> departure_of(auto& client) {
    while (client.can_send()) co_await next(client.changed());
    co_return refuse(Cause::client_left, "the client left");
  }

  [[nodiscard]] bool is_approved_already(const Refusal& refusal) const;
  [[nodiscard]] Decision judge_as_approved(Sight sight, const Refusal& refusal) const;
  [[nodiscard]] bool can_ask(const Refusal& refusal) const;
  Task<OrRefusal<>> ask(Refusal refusal);
  [[nodiscard]] std::optional<Violation> violation_for(const Refusal& refusal) const;
  [[nodiscard]] std::string request_line() const;
  [[nodiscard]] AuditRecord audit_record() const;

  Client& client_;
  std::shared_ptr<Workload> workload_;
  std::shared_ptr<const NetworkPolicy> policy_;
  std::optional<Admission> admission_;
  Answers answers_;
  const Fields* fields_ = nullptr;
  std::string_view host_;
  std::string_view method_;
  std::string_view target_;
  std::string_view access_;
  std::uint16_t port_ = 0;
  Protocol protocol_;
  bool secure_ = false;
  bool counted_ = false;
};

}  // namespace srt
