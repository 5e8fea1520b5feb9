#pragma once

#include <string>
#include <string_view>

namespace srt {

// Whether each `%` has two hexadecimal digits after it.
[[nodiscard]] bool has_whole_escapes(std::string_view text);

// A `%` that begins no escape stays, and so does the escape of a character in `kept`.
[[nodiscard]] std::string percent_decoded(std::string_view text, std::string_view kept = {});

// Escapes each byte that `is_kept` does not accept, in upper case.
[[nodiscard]] std::string percent_encoded(std::string_view text, const auto& is_kept) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    if (is_kept(c)) {
      encoded += c;
    } else {
      encoded += {'%', digits[c >> 4 & 15], digits[c & 15]};
    }
  }
  return encoded;
}

}  // namespace srt
