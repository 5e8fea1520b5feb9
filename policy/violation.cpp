#include "policy/violation.hpp"

#include <utility>

#include "base/format.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt {

std::string without_controls(std::string_view text, std::size_t max_characters) {
  std::string result;
  bool in_run = false;
  for (std::size_t count = 0; !text.empty() && count < max_characters;) {
    const char32_t c = take_code_point(text).value_or(replacement_character);
    const bool hidden = is_invisible(c);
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
