#include "policy/ip_address.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "base/format.hpp"
#include "base/text.hpp"

namespace srt {
namespace {

constexpr std::array<std::uint8_t, 12> mapped_prefix = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

std::optional<std::uint64_t> parse_c_number(std::string_view text) {
  if (starts_with_ignoring_case(text, "0x")) return parse_unsigned(text.substr(2), 16);
  return parse_unsigned(text, text.starts_with('0') ? 8 : 10);
}

// RFC 5952. inet_ntop() would write some addresses with a dotted quad at the end.
std::string ipv6_text(std::span<const std::uint8_t> bytes) {
  std::string text = ":";
  for (std::size_t at = 0; at < bytes.size(); at += 2) text += fmt::format("{:x}:", bytes[at] << 8 | bytes[at + 1]);
  for (std::string_view zeros = ":0:0:0:0:0:0:0:0:"; zeros.size() >= 5; zeros.remove_suffix(2)) {
    if (const auto at = text.find(zeros); at != std::string::npos) {
      text.replace(at, zeros.size(), "::");
      break;
    }
  }
  if (!text.starts_with("::")) text.erase(0, 1);
  if (!text.ends_with("::")) text.pop_back();
  return text;
}

// `address` with all the bits after the first `prefix` set or cleared.
IpAddress with_host_bits(const IpAddress& address, std::size_t prefix, bool set) {
  std::vector<std::uint8_t> bytes(address.bytes().begin(), address.bytes().end());
  for (std::size_t bit = prefix; bit < bytes.size() * 8; ++bit) {
    const int mask = 0x80 >> (bit % 8);
    bytes[bit / 8] = static_cast<std::uint8_t>(set ? bytes[bit / 8] | mask : bytes[bit / 8] & ~mask);
  }
  // An IPv6 range that ends where the mapped addresses do must not end in IPv4.
  if (!address.is_v4() && IpAddress::from_bytes(bytes).is_v4()) bytes[mapped_prefix.size() - 1] = 0xfe;
  return IpAddress::from_bytes(bytes);
}

}  // namespace

IpAddress IpAddress::from_bytes(std::span<const std::uint8_t> bytes) {
  if (bytes.size() == 16 && std::ranges::equal(bytes.first(12), mapped_prefix)) bytes = bytes.last(4);
  IpAddress address;
  address.size_ = bytes.size() == 4 ? 4 : 16;
  std::ranges::copy(bytes.first(address.size_), address.bytes_.begin());
  return address;
}

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.contains('\0')) return std::nullopt;
  const bool v6 = text.contains(':');
  std::array<std::uint8_t, 16> bytes{};
  if (::inet_pton(v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1) return std::nullopt;
  return from_bytes(std::span(bytes).first(v6 ? 16 : 4));
}

std::optional<IpAddress> IpAddress::parse_any_ipv4(std::string_view text) {
  std::array<std::uint8_t, 4> bytes{};
  std::size_t filled = 0;
  while (text.contains('.')) {
    const auto part = parse_c_number(take_until(text, '.'));
    if (!part || *part > 0xff || filled == 3) return std::nullopt;
    bytes[filled++] = static_cast<std::uint8_t>(*part);
  }
  auto rest = parse_c_number(text);  // The last part fills all the bytes that remain.
  if (!rest) return std::nullopt;
  for (std::size_t at = bytes.size(); at-- > filled; *rest >>= 8) bytes[at] = static_cast<std::uint8_t>(*rest);
  if (*rest != 0) return std::nullopt;
  return from_bytes(bytes);
}

bool IpAddress::is_loopback() const {
  constexpr std::array<std::uint8_t, 16> v6_loopback = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  return is_v4() ? bytes_[0] == 127 : bytes_ == v6_loopback;
}

bool IpAddress::is_unspecified() const { return bytes_ == std::array<std::uint8_t, 16>{}; }

std::string IpAddress::text() const {
  if (!is_v4()) return ipv6_text(bytes());
  std::array<char, 16> text{};
  char* end = text.data();
  for (const std::uint8_t byte : bytes()) {
    end = std::to_chars(end, end + 3, byte).ptr;
    *end++ = '.';
  }
  return {text.data(), end - 1};
}

std::string Endpoint::text() const {
  return (address.is_v4() ? address.text() + ':' : '[' + address.text() + "]:") + std::to_string(port);
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  const bool has_prefix = text.contains('/');
  const auto spelled = take_until(text, '/');
  const auto address = IpAddress::parse(spelled);
  if (!address) return std::nullopt;
  if (!has_prefix) return IpRange{*address, *address};

  const std::size_t implied = address->is_v4() && spelled.contains(':') ? mapped_prefix.size() * 8 : 0;
  const auto prefix = parse_unsigned(text);
  if (!prefix || *prefix < implied || *prefix - implied > address->bytes().size() * 8) return std::nullopt;
  return around(*address, *prefix - implied);
}

IpRange IpRange::around(const IpAddress& address, std::size_t prefix) {
  return {with_host_bits(address, prefix, false), with_host_bits(address, prefix, true)};
}

std::size_t IpRange::prefix() const {
  std::size_t bits = 0;
  for (std::size_t at = 0; at < first.bytes().size() && bits == 8 * at; ++at) {
    bits += std::countl_zero(static_cast<std::uint8_t>(first.bytes()[at] ^ last.bytes()[at]));
  }
  return bits;
}

std::string IpRange::text() const { return first.text() + '/' + std::to_string(prefix()); }

IpSet::IpSet(std::vector<IpRange> ranges) {
  std::ranges::sort(ranges, {}, &IpRange::first);
  for (const IpRange& range : ranges) {
    if (!ranges_.empty() && range.first <= ranges_.back().last) {
      ranges_.back().last = std::max(ranges_.back().last, range.last);
    } else {
      ranges_.push_back(range);
    }
  }
}

bool IpSet::contains(const IpAddress& address) const { return contains(IpRange{address, address}); }

bool IpSet::contains(const IpRange& range) const {
  const auto found = std::ranges::lower_bound(ranges_, range.last, {}, &IpRange::last);
  return found != ranges_.end() && found->contains(range.first);
}

}  // namespace srt
