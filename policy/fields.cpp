#include "policy/fields.hpp"

#include <cstring>

namespace srt {
namespace {

constexpr auto token_bytes = [] {
  std::array<bool, 256> allowed{};
  for (char c = '!'; c <= '~'; ++c) allowed[c] = is_alnum(c) || std::string_view("!#$%&'*+-.^_`|~").contains(c);
  return allowed;
}();

// Every line of every head comes through here, so it is looked at eight bytes at a time.
bool is_plainly_printable(std::uint64_t word) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  return (((word - ones * ' ') | (word + ones) | word) & ones * 0x80) == 0;
}

}  // namespace

bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) { return token_bytes[c]; });
}

bool has_control(std::string_view text) {
  for (std::uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    if (!is_plainly_printable(word)) break;
  }
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; };
  return std::ranges::any_of(text, is_control);
}

std::string folded(std::string_view name) {
  std::string result(name);
  for (char& c : result) c = fold(c);
  return result;
}

}  // namespace srt
