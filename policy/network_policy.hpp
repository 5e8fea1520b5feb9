#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "policy/address_guard.hpp"
#include "policy/decision.hpp"
#include "policy/host_set.hpp"
#include "policy/settings/settings.hpp"

namespace srt {

// The network settings, compiled for matching. Immutable, so workers share one.
class NetworkPolicy {
 public:
  explicit NetworkPolicy(NetworkSettings settings);
  NetworkPolicy(const NetworkPolicy&) = delete;
  NetworkPolicy& operator=(const NetworkPolicy&) = delete;

  // The one gate that every protocol passes. `host` is as the client spelt it, less any brackets.
  [[nodiscard]] Decision judge(std::string_view host, std::uint16_t port) const;

  [[nodiscard]] const AddressGuard& guard() const { return guard_; }

 private:
  HostSet allowed_;
  HostSet denied_;
  std::map<std::string, std::string, std::less<>> denied_reasons_;
  AddressGuard guard_;
};

}  // namespace srt
