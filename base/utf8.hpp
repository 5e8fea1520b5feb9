#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace srt {

inline constexpr char32_t replacement_character = 0xfffd;

// Removes one character from the front of non-empty `text`. If it is not well-formed, removes one byte instead.
std::optional<char32_t> take_code_point(std::string_view& text);

void append_utf8(std::string& out, char32_t code_point);

// Of the longest start of `text` that is well-formed.
[[nodiscard]] std::size_t valid_utf8_size(std::string_view text);
[[nodiscard]] inline bool is_utf8(std::string_view text) { return valid_utf8_size(text) == text.size(); }

[[nodiscard]] std::size_t count_characters(std::string_view text);

// Controls, and what breaks, hides or reorders text.
[[nodiscard]] bool is_invisible(char32_t code_point);

[[nodiscard]] constexpr std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

}  // namespace srt
