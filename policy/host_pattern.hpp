#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace srt {

// One entry of a host list, made canonical.
struct HostPattern {
  enum class Kind : std::uint8_t {
    exact,       // `host` is the text of a Host.
    subdomains,  // `*.example.com`; `host` is `example.com`.
    everything,  // `*`
    glob,        // `*-up.example.com`; `host` is that, in lower case.
    range,       // `10.1.0.0/16`; `host` is the text of an IpRange. It matches no name.
    nothing,     // Valid in a settings file, yet no canonical host is spelt so: `bücher.example`, `999.1.1.1`.
  };

  // Each form takes all that the one before it does, apart from bare IPv6.
  enum class Form : std::uint8_t {
    host,         // No port, and IPv6 without brackets.
    host_port,    // An optional port, and IPv6 in brackets.
    denied,       // Also `*`.
    denied_glob,  // Also `*` anywhere in a name.
  };

  // The error says what is wrong without quoting `text`.
  [[nodiscard]] static Result<HostPattern> parse(std::string_view text, Form form);

  // The same for allowedDomains and deniedDomains, which also take a range of addresses and one of ports.
  [[nodiscard]] static Result<HostPattern> parse_with_ranges(std::string_view text, Form form);

  Kind kind = Kind::nothing;
  std::uint16_t port = 0;       // 0 is every port.
  std::uint16_t last_port = 0;  // Of a range that begins with `port`.
  std::string host;
  std::string text;  // As written.
};

}  // namespace srt
