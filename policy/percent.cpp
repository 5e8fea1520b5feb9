#include "policy/percent.hpp"

#include "base/text.hpp"

namespace srt {
namespace {

std::optional<char> leading_escape(std::string_view text) {
  if (text.size() < 3 || text.front() != '%') return std::nullopt;
  const auto byte = parse_unsigned(text.substr(1, 2), 16);
  return byte ? std::optional(static_cast<char>(*byte)) : std::nullopt;
}

}  // namespace

bool has_whole_escapes(std::string_view text) {
  for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    if (!leading_escape(text.substr(at))) return false;
  }
  return true;
}

std::string percent_decoded(std::string_view text, std::string_view kept) {
  std::string decoded;
  decoded.reserve(text.size());
  while (!text.empty()) {
    const auto escaped = leading_escape(text);
    const bool decodes = escaped && !kept.contains(*escaped);
    decoded += decodes ? *escaped : text.front();
    text.remove_prefix(decodes ? 3 : 1);
  }
  return decoded;
}

}  // namespace srt
