#include "base/base64.hpp"

namespace srt::base64 {
namespace {

constexpr std::string_view digits_of(Alphabet alphabet) {
  return alphabet == Alphabet::standard ? "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
                                        : "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
}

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
  std::string bytes;
  std::uint32_t bits = 0;
  int held = 0;
  for (const char digit : text.substr(0, text.find('='))) {
    const std::size_t value = digits_of(alphabet).find(digit);
    if (value == std::string_view::npos) return std::nullopt;
    bits = bits << 6 | static_cast<std::uint32_t>(value);
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes += static_cast<char>(bits >> held);
  }
  if (encode(bytes, alphabet) != text) return std::nullopt;
  return bytes;
}

}  // namespace srt::base64
