#pragma once

#include <optional>
#include <vector>

#include "base/fd.hpp"
#include "policy/address_check.hpp"

namespace srt {

// This machine, as the address check sees it.
class ThisMachine final : public Machine {
 public:
  explicit ThisMachine(std::vector<Endpoint> own_listeners) : own_listeners_(std::move(own_listeners)) {}

  // As of this moment. If the interfaces cannot be listed, any address may be theirs.
  bool is_interface_address(const IpAddress& address) override;
  [[nodiscard]] std::span<const Endpoint> own_listeners() const override { return own_listeners_; }

 private:
  [[nodiscard]] bool interfaces_may_have_changed();

  std::vector<Endpoint> own_listeners_;
  Fd notices_;  // The kernel's, of addresses that come and go. Listing them for every dial would be slow.
  std::optional<IpSet> interface_addresses_;
};

}  // namespace srt
