#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace srt {

inline constexpr char32_t replacement_character = 0xfffd;

// Removes one character from the front of non-empty `text`. If it is not well-formed, removes one byte instead.
std::optional<char32_t> take_code_point(std::string_view& text);

void append_utf8(std::string& out, char32_t code_point);

[[nodiscard]] bool is_utf8(std::string_view text);

}  // namespace srt
