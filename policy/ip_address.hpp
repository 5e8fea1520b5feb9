#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace srt {

// An IPv4 or IPv6 address. An IPv4-mapped address is its IPv4 address, so that every address has one value.
class IpAddress {
 public:
  IpAddress() = default;                                                           // 0.0.0.0
  [[nodiscard]] static IpAddress from_bytes(std::span<const std::uint8_t> bytes);  // 4 or 16 of them.

  // A dotted quad, or IPv6 with no brackets and no zone.
  [[nodiscard]] static std::optional<IpAddress> parse(std::string_view text);
  // Whatever inet_aton() takes: `127.1`, `0x7f.0.0.1`, `2130706433`.
  [[nodiscard]] static std::optional<IpAddress> parse_any_ipv4(std::string_view text);

  [[nodiscard]] bool is_v4() const { return size_ == 4; }
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_unspecified() const;
  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return {bytes_.data(), size_}; }
  [[nodiscard]] std::string text() const;  // The shortest form, in lower case.

  auto operator<=>(const IpAddress&) const = default;

 private:
  std::uint8_t size_ = 4;
  std::array<std::uint8_t, 16> bytes_{};
};

struct Endpoint {
  IpAddress address;
  std::uint16_t port = 0;

  [[nodiscard]] std::string text() const;  // IPv6 in brackets.
  bool operator==(const Endpoint&) const = default;
};

struct IpRange {
  IpAddress first;
  IpAddress last;

  // An address with an optional `/prefix`. That of an IPv4-mapped address counts from 96.
  [[nodiscard]] static std::optional<IpRange> parse(std::string_view text);
  [[nodiscard]] static IpRange around(const IpAddress& address, std::size_t prefix);  // No longer than the address.

  [[nodiscard]] std::size_t prefix() const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool contains(const IpAddress& address) const { return first <= address && address <= last; }
};

// Ranges that are searched in logarithmic time.
class IpSet {
 public:
  IpSet() = default;
  explicit IpSet(std::vector<IpRange> ranges);

  [[nodiscard]] bool contains(const IpAddress& address) const;
  [[nodiscard]] bool contains(const IpRange& range) const;  // Within one entry, or entries that overlap.

 private:
  std::vector<IpRange> ranges_;  // Sorted and disjoint.
};

}  // namespace srt
