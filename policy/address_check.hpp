#pragma once

#include <bitset>
#include <cstdint>
#include <expected>
#include <span>
#include <string>

#include "policy/host_lists.hpp"
#include "policy/host_set.hpp"
#include "policy/ip_address.hpp"
#include "policy/resolved_ranges.hpp"

namespace srt {

// Why an address may not be dialled, in the order in which a refusal lists them.
enum class AddressClass : std::uint8_t {
  deny_listed,
  loopback,
  unspecified,
  link_local,
  multicast,
  broadcast,
  cloud_metadata,
  listed,
  this_host,
  own_listener,
  not_loopback,
  private_range,
};

[[nodiscard]] std::string_view name_of(AddressClass found);

// What would let such an address pass, to follow its name in a reason. Empty for most.
[[nodiscard]] std::string_view remedy_for(AddressClass found);

// The classes that one name's addresses fell into.
class AddressClasses {
 public:
  void add(AddressClass found) { found_.set(static_cast<std::size_t>(found)); }
  [[nodiscard]] bool empty() const { return found_.none(); }
  [[nodiscard]] std::string reason() const;  // Never shows an address.

 private:
  std::bitset<16> found_;
};

// What the address check must know of the machine that it runs on.
class Machine {
 public:
  virtual ~Machine() = default;
  [[nodiscard]] virtual bool is_interface_address(const IpAddress& address) = 0;
  [[nodiscard]] virtual std::span<const Endpoint> own_listeners() const = 0;
};

// Proof that an endpoint passed the address check.
class VettedAddress {
 public:
  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

 private:
  friend class AddressCheck;
  explicit VettedAddress(const Endpoint& endpoint) : endpoint_(endpoint) {}

  Endpoint endpoint_;
};

// Keeps an admitted name from leading somewhere that nobody meant to admit.
class AddressCheck {
 public:
  // An address must pass `ceiling` too, if there is one. It and `lists` must outlive the address check. Those
  // stand for the ones in `settings`.
  AddressCheck(const HostLists& lists, const NetworkSettings& settings, const AddressCheck* ceiling);

  // For a server that the operator named, and no client chose: it refuses only the proxy's own listeners.
  [[nodiscard]] static const AddressCheck& for_operators_choice();

  // `address` is what the host of the admitted `destination` is, or resolved to. It must also pass with `deciders` in
  // place of our own lists, if those are given.
  [[nodiscard]] std::expected<VettedAddress, AddressClass> vet(const Destination& destination, const IpAddress& address,
                                                               Machine& machine,
                                                               const HostLists* deciders = nullptr) const;

  // The check that vet() makes of a name's addresses, whatever the destination's host is.
  [[nodiscard]] std::optional<AddressClass> classify(const Destination& destination, const IpAddress& address,
                                                     Machine& machine) const {
    return classify_by(*lists_, destination, address, machine);
  }
  // Whether the top level denies it to every workload, even one that lists it.
  [[nodiscard]] bool forbids(const Destination& destination, const IpAddress& address) const;

 private:
  AddressCheck() = default;

  [[nodiscard]] std::optional<AddressClass> classify_by(const HostLists& lists, const Destination& destination,
                                                        const IpAddress& address, Machine& machine) const;
  [[nodiscard]] bool closes_private_ranges_to(const Destination& destination) const;

  const HostLists* lists_ = nullptr;
  DeniedRanges denied_ranges_;
  DeniedRanges forbidden_ranges_;
  OpenedRanges own_openings_;
  OpenedRanges all_openings_;  // With the inherited ones.
  bool closes_private_ranges_ = false;
  bool only_denies_ = false;
  std::optional<HostSet> hosts_of_allow_rules_;  // Only in report mode.
  const AddressCheck* ceiling_ = nullptr;
};

}  // namespace srt
