#pragma once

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
  // The address entries of the two host lists overrule the classes. An address must pass `ceiling` too, if there is
  // one. All three must outlive the guard.
  AddressGuard(const HostSet& allowed, const HostSet& denied, IpSet denied_ranges, const AddressGuard* ceiling)
      : allowed_(&allowed), denied_(&denied), denied_ranges_(std::move(denied_ranges)), ceiling_(ceiling) {}

  // For a server that the operator named, and no client chose: it refuses only the proxy's own listeners.
  [[nodiscard]] static const AddressGuard& for_operators_choice();

  // `address` is what the host of the admitted `destination` is, or resolved to.
  [[nodiscard]] std::expected<VettedAddress, AddressClass> vet(const Destination& destination, const IpAddress& address,
                                                               Surroundings& surroundings) const;

 private:
  AddressGuard() = default;
  [[nodiscard]] std::optional<AddressClass> classify(const Host& name, const Endpoint& endpoint,
                                                     Surroundings& surroundings) const;

  const HostSet* allowed_ = nullptr;
  const HostSet* denied_ = nullptr;
  IpSet denied_ranges_;
  const AddressGuard* ceiling_ = nullptr;
};

}  // namespace srt
