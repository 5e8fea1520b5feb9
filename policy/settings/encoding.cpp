#include "policy/settings/encoding.hpp"

#include <unistr.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/utf8.hpp"

namespace srt {
namespace {

// As section 5.2 of YAML 1.2 tells it. The first character is ASCII if it is no mark.
std::optional<std::endian> utf16_order_of(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return std::endian::little;
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return std::endian::big;
  return std::nullopt;
}

std::unexpected<json::SyntaxError> error_after(std::string_view text, const char* message) {
  return std::unexpected(json::SyntaxError{1 + static_cast<std::size_t>(std::ranges::count(text, '\n')), "", message});
}

}  // namespace

std::optional<std::string> as_utf8(std::string_view bytes) {
  const auto order = utf16_order_of(bytes);
  if (!order) return std::string(bytes);
  if (bytes.size() % 2 != 0) return std::nullopt;
  std::vector<std::uint16_t> units(bytes.size() / 2);
  std::memcpy(units.data(), bytes.data(), bytes.size());
  if (order != std::endian::native) std::ranges::transform(units, units.begin(), std::byteswap<std::uint16_t>);
  std::vector<std::uint8_t> text(units.size() * 4);  // More than any takes, so that nothing is allocated.
  std::size_t size = text.size();
  if (u16_to_u8(units.data(), units.size(), text.data(), &size) == nullptr) return std::nullopt;
  return std::string(text.data(), text.data() + size);
}

std::expected<std::string, json::SyntaxError> decode_text(std::string_view bytes) {
  const std::optional<std::string> utf8 = as_utf8(bytes);
  if (!utf8) return error_after("", "the text is not valid UTF-16; save the file as UTF-8");
  const std::string_view whole = without_byte_order_mark(*utf8);
  const std::size_t valid = valid_utf8_size(whole);
  std::string text;
  for (char previous = 0; const char c : whole.substr(0, valid)) {
    if (static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r')
      return error_after(text, "unexpected control character; the file must be text in UTF-8 or UTF-16");
    if (std::exchange(previous, c) != '\r' || c != '\n') text += c == '\r' ? '\n' : c;
  }
  if (valid < whole.size()) return error_after(text, "the text is not valid UTF-8; save the file as UTF-8");
  return text;
}

}  // namespace srt
