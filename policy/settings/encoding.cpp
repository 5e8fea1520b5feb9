#include "policy/settings/encoding.hpp"

#include <unistr.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/utf8.hpp"

namespace srt {
namespace {

constexpr char32_t byte_order_mark = 0xfeff;

// Without a mark, UTF-16 shows by the zero half of its first character, which in JSON and YAML is ASCII.
std::optional<std::endian> utf16_order_of(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return std::endian::little;
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return std::endian::big;
  return std::nullopt;
}

// If `bytes` stop being UTF-16, the result stops being UTF-8 at that place, so one check finds the line for both.
std::string from_utf16(std::string_view bytes, std::endian order) {
  std::vector<std::uint16_t> units(bytes.size() / 2);
  std::memcpy(units.data(), bytes.data(), units.size() * 2);
  if (order != std::endian::native) std::ranges::transform(units, units.begin(), std::byteswap<std::uint16_t>);
  const std::uint16_t* invalid = u16_check(units.data(), units.size());
  if (invalid != nullptr) units.resize(invalid - units.data());

  std::string text(units.size() * 3, '\0');  // No unit takes more.
  std::size_t size = text.size();
  u16_to_u8(units.data(), units.size(), reinterpret_cast<std::uint8_t*>(text.data()), &size);
  text.resize(size);
  return units.size() * 2 == bytes.size() ? text : text + '\xff';
}

std::expected<std::string, json::SyntaxError> as_plain_lines(std::string_view utf8) {
  std::string text;
  text.reserve(utf8.size());
  const auto refuse = [&](const char* message) {
    const std::size_t line = 1 + std::ranges::count(text, '\n');
    return std::unexpected(json::SyntaxError{line, "", message});
  };
  for (char32_t previous = 0; !utf8.empty();) {
    const auto c = take_code_point(utf8);
    if (!c) return refuse("the text is not valid UTF-8 or UTF-16; save the file as UTF-8");
    if (*c < ' ' && *c != '\t' && *c != '\n' && *c != '\r') {
      return refuse("unexpected control character; the file must be text in UTF-8 or UTF-16");
    }
    const bool dropped = (*c == byte_order_mark && text.empty()) || (*c == '\n' && previous == '\r');
    if (!dropped) append_utf8(text, *c == '\r' ? '\n' : *c);
    previous = *c;
  }
  return text;
}

}  // namespace

std::expected<std::string, json::SyntaxError> decode_text(std::string_view bytes) {
  const auto order = utf16_order_of(bytes);
  return order ? as_plain_lines(from_utf16(bytes, *order)) : as_plain_lines(bytes);
}

}  // namespace srt
