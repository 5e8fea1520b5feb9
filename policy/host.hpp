#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "policy/ip_address.hpp"

namespace srt {

// A name in lower-case ASCII with no trailing dot, or an IP address in its one spelling.
class Host {
 public:
  // IPv6 comes without brackets.
  [[nodiscard]] static std::optional<Host> parse(std::string_view text);
  explicit Host(const IpAddress& address) : text_(address.text()), address_(address) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string url_text() const;  // IPv6 in brackets.
  [[nodiscard]] const std::optional<IpAddress>& address() const { return address_; }
  [[nodiscard]] bool is_localhost_name() const { return text_ == "localhost" || text_.ends_with(".localhost"); }

  bool operator==(const Host& other) const { return text_ == other.text_; }

 private:
  explicit Host(std::string name) : text_(std::move(name)) {}

  std::string text_;
  std::optional<IpAddress> address_;
};

// Where a client wants to go, by whichever protocol it asked.
struct Destination {
  Host host;
  std::uint16_t port = 0;

  // `host:port`, leaving the port out if it is `default_port`.
  [[nodiscard]] std::string authority(std::uint16_t default_port = 0) const;
  bool operator==(const Destination&) const = default;
};

// `host`, `host:port`, `[v6]` or `[v6]:port`, cut apart and no more.
struct Authority {
  std::string_view host;  // Without the brackets.
  std::optional<std::string_view> port;

  [[nodiscard]] static std::optional<Authority> split(std::string_view text);
};

// Decimal, from 1 to 65535.
[[nodiscard]] std::optional<std::uint16_t> parse_port(std::string_view text);

}  // namespace srt
