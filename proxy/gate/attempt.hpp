#pragma once

#include "policy/question.hpp"
#include "proxy/gate/embedder.hpp"
#include "proxy/record/record.hpp"
#include "proxy/upstream/connector.hpp"

namespace srt {

// One request or tunnel, as the gate knows it. For a client that has no workload, it can only record a refusal.
// The workload and its policy are as they were when it began. An opaque tunnel lets go of them, since it may last for
// days.
struct Attempt : ListNode, Client::Snapshot {
  Attempt(Recorder& recorder, Client& client, Protocol protocol, const RequestFacts* request = nullptr)
      : Snapshot(request != nullptr ? client.snapshot_for_request() : client.snapshot()),
        decider(workload && workload->decider() != nullptr ? workload->decider()->session.load() : nullptr),
        record(recorder, client, protocol, request) {
    client.attempts.push_back(*this);
  }

  [[nodiscard]] Client& client() const { return record.client(); }
  // The operator's, then the command's. Either may be null.
  [[nodiscard]] std::array<Vault*, 2> vaults() const {
    const Sandbox* sandbox = client().sandbox;
    return {(workload ? workload : client().workload())->vault(), sandbox != nullptr ? sandbox->vault() : nullptr};
  }
  [[nodiscard]] bool has_secret_for(const Destination& place) const {
    return std::ranges::any_of(vaults(), [&](const Vault* vault) { return vault && vault->has_secret_for(place); });
  }

  // The rest is for when the gate has agreed.
  [[nodiscard]] const Destination& destination() const { return admission->destination; }
  [[nodiscard]] bool is_terminated() const { return policy->terminates(destination()); }
  // Whether a secret could come back in TLS or HTTP, which the policy lets us read.
  [[nodiscard]] bool must_be_read() const { return has_secret_for(destination()) && is_terminated(); }
  [[nodiscard]] Route route() const {
    const bool is_plain = record.request() != nullptr && !record.request()->secure;
    return policy->route(destination(), is_plain ? Parents::Traffic::plain_http : Parents::Traffic::tunnel);
  }

  [[nodiscard]] const HostLists* deciders_lists() const {
    return decider && decider->lists ? &*decider->lists : nullptr;
  }
  [[nodiscard]] const OriginCertificates::Entry* origin_certificate() const {
    return workload->parts().certificates ? workload->parts().certificates->find(destination()) : nullptr;
  }
  [[nodiscard]] Connector::Order order() {
    const Account& account = workload->account();
    const OriginCertificates::Entry* certificate = origin_certificate();
    return {policy,
            destination(),
            full_names,
            account.id,
            record.dial_times,
            deciders_lists(),
            certificate != nullptr ? certificate->pair.get() : nullptr};
  }

  std::shared_ptr<const Decider::Session> decider;
  std::optional<Admission> admission;
  std::optional<std::vector<Host>> full_names;  // For a name of one label. Dialling leaves the one that answered.
  Answers answers;
  std::unique_ptr<Ruling> filter_ruling;
  Attempt* outer = nullptr;    // The tunnel that a request came in.
  std::optional<Sight> sight;  // Once it is under way.
  bool passes_unread = false;
  bool is_direct = true;
  Record record;
};

}  // namespace srt
