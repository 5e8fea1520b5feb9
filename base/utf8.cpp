#include "base/utf8.hpp"

#include <unistr.h>

#include <algorithm>
#include <array>

namespace srt {
namespace {

const std::uint8_t* units_of(std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

}  // namespace

std::optional<char32_t> take_code_point(std::string_view& text) {
  ucs4_t code_point = 0;
  const int size = u8_mbtoucr(&code_point, units_of(text), text.size());
  text.remove_prefix(std::max(size, 1));
  return size > 0 ? std::optional<char32_t>(code_point) : std::nullopt;
}

void append_utf8(std::string& out, char32_t code_point) {
  std::array<std::uint8_t, 4> units{};
  const int size = u8_uctomb(units.data(), code_point, units.size());
  out.append(units.begin(), units.begin() + std::max(size, 0));
}

std::size_t valid_utf8_size(std::string_view text) {
  const std::uint8_t* invalid = u8_check(units_of(text), text.size());
  return invalid != nullptr ? invalid - units_of(text) : text.size();
}

std::size_t count_characters(std::string_view text) { return u8_mbsnlen(units_of(text), text.size()); }

bool is_invisible(char32_t code_point) {
  constexpr auto ranges = std::to_array<std::pair<char32_t, char32_t>>({{0x00, 0x1f},
                                                                        {0x7f, 0x9f},
                                                                        {0xad, 0xad},
                                                                        {0x61c, 0x61c},
                                                                        {0x200b, 0x200f},
                                                                        {0x2028, 0x202e},
                                                                        {0x2060, 0x2069},
                                                                        {0xfeff, 0xfeff},
                                                                        {0xe0000, 0xe007f}});
  return std::ranges::any_of(
      ranges, [=](const auto& range) { return range.first <= code_point && code_point <= range.second; });
}

}  // namespace srt
