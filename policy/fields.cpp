#include "policy/fields.hpp"

namespace srt {

bool is_token(std::string_view text) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '-' || std::string_view("!#$%&'*+.^_`|~").contains(c); };
  return !text.empty() && std::ranges::all_of(text, allowed);
}

bool has_control(std::string_view text) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; };
  return std::ranges::any_of(text, is_control);
}

std::string folded(std::string_view name) {
  std::string result(name);
  for (char& c : result) c = fold(c);
  return result;
}

}  // namespace srt
