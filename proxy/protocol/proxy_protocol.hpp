#pragma once

#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "base/units.hpp"
#include "policy/ip_address.hpp"

// HAProxy's PROXY protocol, versions 1 and 2, by which a balancer says whose connection it is passing on.
namespace srt::proxy_protocol {

inline constexpr std::size_t max_size = 4 * kib;

struct Header {
  std::size_t size = 0;
  std::optional<Endpoint> source;  // Empty for the balancer's own connections, and for those that are not TCP.
};

// `bytes` are all that has come so far. Empty if more must come.
[[nodiscard]] Result<std::optional<Header>> parse(std::string_view bytes);

}  // namespace srt::proxy_protocol
