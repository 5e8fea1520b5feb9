#include "base/utf8.hpp"

#include <array>
#include <bit>

namespace srt {

std::optional<char32_t> take_code_point(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;

  const std::size_t following = std::countl_one(lead) - 1;
  if (following < 1 || following > 3 || following > text.size()) return std::nullopt;
  char32_t value = lead & (0x3f >> following);
  for (const char byte : text.substr(0, following)) {
    if ((byte & 0xc0) != 0x80) return std::nullopt;
    value = value << 6 | (byte & 0x3f);
  }
  constexpr std::array<char32_t, 4> smallest = {0, 0x80, 0x800, 0x10000};
  if (value < smallest[following] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) return std::nullopt;
  text.remove_prefix(following);
  return value;
}

void append_utf8(std::string& out, char32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  int following = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xff80 >> following | code_point >> (6 * following));
  while (following-- > 0) out += static_cast<char>(0x80 | (code_point >> (6 * following) & 0x3f));
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_code_point(text)) return false;
  }
  return true;
}

}  // namespace srt
