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

  Kind kind = Kind::nothing;
  std::uint16_t port = 0;  // 0 is every port.
  std::string host;
  std::string text;  // As written.
};

}  // namespace srt
