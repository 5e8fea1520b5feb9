#include "policy/fields.hpp"

namespace srt {

bool is_token(std::string_view text) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '-' || std::string_view("!#$%&'*+.^_`|~").contains(c); };
  return !text.empty() && std::ranges::all_of(text, allowed);
}

std::string folded(std::string_view name) {
  std::string result(name);
  for (char& c : result) c = fold(c);
  return result;
}

}  // namespace srt
