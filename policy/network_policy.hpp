#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "policy/address_check.hpp"
#include "policy/decision.hpp"
#include "policy/host_lists.hpp"
#include "policy/host_set.hpp"
#include "policy/parent_proxy.hpp"
#include "policy/request_rules.hpp"
#include "policy/settings/network.hpp"

namespace srt {

// The way to an admitted destination: through one of these proxies, or else direct.
struct Route {
  const ParentProxy* parent = nullptr;
  const std::string* socket_path = nullptr;  // Of `mitmProxy`.

  [[nodiscard]] bool direct() const { return parent == nullptr && socket_path == nullptr; }
};

// The network settings, compiled for matching. Immutable, so workers share one.
class NetworkPolicy : public std::enable_shared_from_this<NetworkPolicy> {
 public:
  // Whatever `ceiling` refuses is refused here too, and only its questions are asked. Its termination prevails, and
  // so do its routes if there are no `parents`. The two host lists add to those of `base`.
  explicit NetworkPolicy(NetworkSettings settings, std::shared_ptr<const Parents> parents = nullptr,
                         std::shared_ptr<const NetworkPolicy> ceiling = nullptr,
                         std::shared_ptr<const HostLists> base = nullptr);
  NetworkPolicy(const NetworkPolicy&) = delete;
  NetworkPolicy& operator=(const NetworkPolicy&) = delete;

  // The policy that follows from with_update().
  [[nodiscard]] std::shared_ptr<const NetworkPolicy> updated(NetworkSettings next) const;

  // The one gate that every protocol passes. `host` is as the client spelt it, less any brackets.
  [[nodiscard]] Decision judge(std::string_view host, std::uint16_t port, Sight sight,
                               const Answers& answers = {}) const;
  // Whether that gate could admit `host` on some port. This decides what a sandbox's lookups find.
  [[nodiscard]] OrRefusal<> judge_name(const Host& host) const;

  // An address that only a range or report mode admits is checked as if a name had led to it.
  [[nodiscard]] OrRefusal<> vet_unless_listed(const Admission& admission, Machine& machine) const;
  // In report mode, a request that only the allow rules refuse marks the admission instead.
  [[nodiscard]] OrRefusal<> judge_request(Admission& admission, const RequestView& request,
                                          const Answers& answers = {}) const;
  // Whether bytes that we cannot read may pass at all.
  [[nodiscard]] OrRefusal<> judge_opacity() const;

  [[nodiscard]] OrRefusal<> judge_local_port(std::uint16_t port) const;

  // Whether TLS to this destination is terminated.
  [[nodiscard]] bool terminates(const Destination& destination) const;
  [[nodiscard]] std::size_t max_tunnels() const;  // Of those, at once.
  [[nodiscard]] Route route(const Destination& destination, Parents::Traffic traffic) const;
  // What to look up for a name of one label, in order, in place of that name. Each may stand for it.
  [[nodiscard]] std::optional<std::vector<Host>> search_names(const Destination& destination) const;
  // Not if the full name is denied, or has a deny or ask rule that the short one would escape.
  [[nodiscard]] bool may_stand_for(const Host& full_name, const Destination& destination) const;
  [[nodiscard]] const SyntheticRanges& synthetic_ranges() const;
  [[nodiscard]] bool strips(std::string_view response_field) const;

  [[nodiscard]] bool has_rules() const { return !rules_.empty() || (ceiling_ && ceiling_->has_rules()); }
  [[nodiscard]] const NetworkPolicy* ceiling() const { return ceiling_.get(); }
  [[nodiscard]] const AddressCheck& address_check() const { return address_check_; }
  // For the switches and limits. The lists have been moved out.
  [[nodiscard]] const NetworkSettings& settings() const { return settings_; }

 private:
  [[nodiscard]] Decision judge_alone(std::string_view host, std::uint16_t port, Sight sight,
                                     const Answers& answers) const;
  [[nodiscard]] OrRefusal<std::string_view> admitting_entry(const Destination& destination, Sight sight,
                                                            const Answers& answers) const;

  NetworkSettings settings_;
  std::shared_ptr<const NetworkPolicy> ceiling_;
  std::shared_ptr<const Parents> parents_;
  NamedPorts ports_of_rules_;
  HostLists lists_;
  HostSet not_terminated_;
  HostSet for_mitm_proxy_;
  std::vector<std::string> stripped_;  // Folded and sorted.
  RequestRules rules_;
  AddressCheck address_check_;
};

}  // namespace srt
