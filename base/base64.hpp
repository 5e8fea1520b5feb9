#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// RFC 4648.
namespace srt::base64 {

enum class Alphabet : std::uint8_t {
  standard,  // `+` and `/`, padded with `=`.
  url,       // `-` and `_`, with no padding.
};

void append(std::string& out, std::string_view bytes, Alphabet alphabet = Alphabet::standard);
[[nodiscard]] std::string encode(std::string_view bytes, Alphabet alphabet = Alphabet::standard);

// Takes only what encode() could have written: no blank, no other padding, no stray bit in the last digit.
[[nodiscard]] std::optional<std::string> decode(std::string_view text, Alphabet alphabet = Alphabet::standard);

}  // namespace srt::base64
