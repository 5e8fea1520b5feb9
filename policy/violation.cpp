#include "policy/violation.hpp"

#include <array>
#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt {
namespace {

bool is_hidden(char32_t c) {
  constexpr std::array<std::pair<char32_t, char32_t>, 10> ranges = {{
      {0x00, 0x1f},
      {0x7f, 0x9f},
      {0xad, 0xad},
      {0x61c, 0x61c},
      {0x200b, 0x200f},
      {0x2028, 0x202e},
      {0x2060, 0x2064},
      {0x2066, 0x2069},
      {0xfeff, 0xfeff},
      {0xe0000, 0xe007f},
  }};
  return std::ranges::any_of(ranges, [c](const auto& range) { return range.first <= c && c <= range.second; });
}

}  // namespace

std::string without_controls(std::string_view text, std::size_t max_characters) {
  std::string result;
  bool in_run = false;
  for (std::size_t count = 0; !text.empty() && count < max_characters;) {
    const char32_t c = take_code_point(text).value_or(replacement_character);
    const bool hidden = is_hidden(c);
    if (std::exchange(in_run, hidden) && hidden) continue;
    append_utf8(result, hidden ? U' ' : c);
    ++count;
  }
  return result;
}

std::string cleaned(std::string_view text, std::size_t max_characters) {
  std::string result = without_controls(text);
  std::erase_if(result, [](char c) { return c == '<' || c == '>'; });
  return without_controls(trimmed(result), max_characters);
}

Violation Violation::of_write(std::string_view call, std::string path, std::string rule) {
  return {.kind = "file-write", .target = std::move(path), .rule = std::move(rule), .call = std::string(call)};
}

std::string Violation::line() const {
  if (!call.empty()) return cleaned(fmt::format("deny {} {}", call, target));
  return cleaned(reason.empty() ? fmt::format("deny {} {}", kind, target)
                                : fmt::format("deny {} {} ({})", kind, target, reason));
}

}  // namespace srt
