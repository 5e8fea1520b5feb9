#include "base/base64.hpp"

#include <array>

namespace srt::base64 {
namespace {

constexpr std::string_view digits_of(Alphabet alphabet) {
  return alphabet == Alphabet::standard ? "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
                                        : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
}

using Values = std::array<std::uint8_t, 256>;  // Of each character as a digit.
constexpr std::uint8_t no_digit = 64;

constexpr Values values_of(Alphabet alphabet) {
  Values values{};
  values.fill(no_digit);
  for (std::uint8_t value = 0; value < no_digit; ++value) values[digits_of(alphabet)[value]] = value;
  return values;
}

constexpr Values standard_values = values_of(Alphabet::standard);
constexpr Values url_values = values_of(Alphabet::url);

}  // namespace

void append(std::string& out, std::string_view bytes, Alphabet alphabet) {
  const std::string_view digits = digits_of(alphabet);
  std::size_t at = out.size();
  out.append((bytes.size() + 2) / 3 * 4, '=');
  std::uint32_t bits = 0;
  int held = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (held += 8; held >= 6; held -= 6) out[at++] = digits[bits >> (held - 6) & 0x3f];
  }
  if (held > 0) out[at++] = digits[bits << (6 - held) & 0x3f];
  if (alphabet == Alphabet::url) out.resize(at);
}

std::string encode(std::string_view bytes, Alphabet alphabet) {
  std::string text;
  append(text, bytes, alphabet);
  return text;
}

std::optional<std::string> decode(std::string_view text, Alphabet alphabet) {
  const Values& values = alphabet == Alphabet::standard ? standard_values : url_values;
  const std::string_view digits = text.substr(0, text.find('='));
  std::string bytes(digits.size() * 3 / 4, '\0');
  char* out = bytes.data();
  std::uint32_t bits = 0;
  int held = 0;
  for (const unsigned char digit : digits) {
    if (values[digit] == no_digit) return std::nullopt;
    bits = bits << 6 | values[digit];
    held += 6;
    if (held < 8) continue;
    held -= 8;
    *out++ = static_cast<char>(bits >> held);
  }
  const std::size_t groups = bytes.size() / 3;  // A whole group has only one spelling.
  if (encode(std::string_view(bytes).substr(3 * groups), alphabet) != text.substr(4 * groups)) return std::nullopt;
  return bytes;
}

}  // namespace srt::base64
