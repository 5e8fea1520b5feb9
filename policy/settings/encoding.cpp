#include "policy/settings/encoding.hpp"

#include <algorithm>

#include "base/utf8.hpp"

namespace srt {
namespace {

enum class Encoding : std::uint8_t { utf8, utf16_little, utf16_big };

constexpr char32_t byte_order_mark = 0xfeff;

// Without a mark, UTF-16 shows by the zero half of its first character, which in JSON and YAML is ASCII.
Encoding encoding_of(std::string_view bytes) {
  if (bytes.size() < 2) return Encoding::utf8;
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return Encoding::utf16_little;
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return Encoding::utf16_big;
  return Encoding::utf8;
}

std::optional<char32_t> take_unit(std::string_view& bytes, Encoding encoding) {
  if (bytes.size() < 2) return std::nullopt;
  const char32_t first = static_cast<unsigned char>(bytes[0]);
  const char32_t second = static_cast<unsigned char>(bytes[1]);
  bytes.remove_prefix(2);
  return encoding == Encoding::utf16_big ? first << 8 | second : second << 8 | first;
}

std::optional<char32_t> take_character(std::string_view& bytes, Encoding encoding) {
  if (encoding == Encoding::utf8) return take_code_point(bytes);
  const auto high = take_unit(bytes, encoding);
  if (!high || *high < 0xd800 || *high > 0xdfff) return high;
  const auto low = take_unit(bytes, encoding);
  if (*high > 0xdbff || !low || *low < 0xdc00 || *low > 0xdfff) return std::nullopt;
  return 0x10000 + ((*high - 0xd800) << 10 | (*low - 0xdc00));
}

}  // namespace

std::expected<std::string, json::SyntaxError> decode_text(std::string_view bytes) {
  const Encoding encoding = encoding_of(bytes);
  std::string text;
  text.reserve(bytes.size());
  const auto refuse = [&](const char* message) {
    const std::size_t line = 1 + std::ranges::count(text, '\n');
    return std::unexpected(json::SyntaxError{line, "", message});
  };
  for (char32_t previous = 0; !bytes.empty();) {
    const auto c = take_character(bytes, encoding);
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

}  // namespace srt
