#pragma once

#include <optional>
#include <vector>

#include "policy/host_index.hpp"
#include "policy/ip_address.hpp"
#include "policy/settings/network.hpp"

// allowedResolvedAddresses and deniedResolvedAddresses, compiled. Where they overlap the narrower range decides, and
// of two equal ones the allow does.
namespace srt {

class OpenedRanges {
 public:
  OpenedRanges() = default;
  explicit OpenedRanges(const std::vector<RangesForHost>& entries);

  // Of the ranges that are open to `destination` and hold `address`.
  [[nodiscard]] std::optional<IpRange> narrowest(const Destination& destination, const IpAddress& address) const;

 private:
  HostIndex hosts_;
  std::vector<std::vector<IpRange>> ranges_;
};

class DeniedRanges {
 public:
  DeniedRanges() = default;
  explicit DeniedRanges(std::vector<IpRange> ranges) : merged_(ranges), as_written_(std::move(ranges)) {}

  // `opened` is the narrowest open range that holds `address`.
  [[nodiscard]] bool refuse(const IpAddress& address, const std::optional<IpRange>& opened) const;

 private:
  IpSet merged_;
  std::vector<IpRange> as_written_;
};

}  // namespace srt
