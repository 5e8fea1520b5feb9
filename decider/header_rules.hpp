#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "base/units.hpp"
#include "policy/fields.hpp"

// What holds for headers in both directions of the link.
namespace srt::decider {

inline constexpr std::size_t max_frame_size = mib;
inline constexpr std::size_t max_header_values = 190;
inline constexpr std::size_t max_headers_size = 64 * kib;  // Each name once and all of its values, in UTF-8.

constexpr bool is_control(char32_t c) { return (c < 0x20 && c != '\t') || (c >= 0x7f && c <= 0x9f); }

constexpr bool is_framing_header(std::string_view name) {
  constexpr std::array names = {"host", "content-length", "transfer-encoding", "connection",      "upgrade",
                                "te",   "trailer",        "keep-alive",        "proxy-connection"};
  return std::ranges::any_of(names, [&](std::string_view listed) { return equal_folded(listed, name); });
}

constexpr bool is_credential_header(std::string_view name) {
  constexpr std::array names = {"authorization", "proxy-authorization", "cookie", "x-api-key"};
  return std::ranges::any_of(names, [&](std::string_view listed) { return equal_folded(listed, name); });
}

}  // namespace srt::decider
