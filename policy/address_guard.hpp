#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <expected>
#include <span>
#include <string>

#include "policy/host_set.hpp"
#include "policy/ip_address.hpp"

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
};

[[nodiscard]] std::string_view name_of(AddressClass found);

// They are kept unless the settings or a decider say otherwise.
inline constexpr std::array<std::string_view, 5> private_ranges = {"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16",
                                                                   "100.64.0.0/10", "fc00::/7"};

// The classes that one name's addresses fell into.
class AddressClasses {
 public:
  void add(AddressClass found) { found_.set(static_cast<std::size_t>(found)); }
  [[nodiscard]] bool empty() const { return found_.none(); }
  [[nodiscard]] std::string reason() const;  // Never shows an address.

 private:
  std::bitset<16> found_;
};

// What the guard must know of the machine that it runs on.
class Surroundings {
 public:
  virtual ~Surroundings() = default;
  [[nodiscard]] virtual bool is_interface_address(const IpAddress& address) = 0;
  [[nodiscard]] virtual std::span<const Endpoint> own_listeners() const = 0;
};

// Proof that an endpoint passed the guard.
class VettedAddress {
 public:
  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

 private:
  friend class AddressGuard;
  explicit VettedAddress(const Endpoint& endpoint) : endpoint_(endpoint) {}

  Endpoint endpoint_;
};

// Keeps an admitted name from leading somewhere that nobody meant to admit.
class AddressGuard {
 public:
  struct Ranges {
    IpSet denied;     // The address entries of the allow list overrule these, as they do the classes.
    IpSet forbidden;  // Nothing overrules these.
  };

  // An address must pass `ceiling` too, if there is one. It and the lists must outlive the guard.
  AddressGuard(const HostSet& allowed, const HostSet& denied, Ranges ranges, const AddressGuard* ceiling)
      : allowed_(&allowed), denied_(&denied), ranges_(std::move(ranges)), ceiling_(ceiling) {}

  // For a server that the operator named, and no client chose: it refuses only the proxy's own listeners.
  [[nodiscard]] static const AddressGuard& for_operators_choice();

  // `address` is what the host of the admitted `destination` is, or resolved to.
  [[nodiscard]] std::expected<VettedAddress, AddressClass> vet(const Destination& destination, const IpAddress& address,
                                                               Surroundings& surroundings) const;

  // The check that vet() makes of a name's addresses, whatever the destination's host is.
  [[nodiscard]] std::optional<AddressClass> classify(const Destination& destination, const IpAddress& address,
                                                     Surroundings& surroundings) const;
  [[nodiscard]] bool forbids(const IpAddress& address) const;

 private:
  AddressGuard() = default;

  const HostSet* allowed_ = nullptr;
  const HostSet* denied_ = nullptr;
  Ranges ranges_;
  const AddressGuard* ceiling_ = nullptr;
};

}  // namespace srt
