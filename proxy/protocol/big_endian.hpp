#pragma once

#include <cstdint>
#include <string_view>

namespace srt {

// The number in the two bytes at `offset`, which must be there.
[[nodiscard]] constexpr std::uint16_t uint16_at(std::string_view bytes, std::size_t offset) {
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(bytes[at]); };
  return static_cast<std::uint16_t>(byte(offset) << 8 | byte(offset + 1));
}

}  // namespace srt
