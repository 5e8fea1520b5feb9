#include "policy/settings/report.hpp"

#include "base/format.hpp"
#include "base/utf8.hpp"

namespace srt::schema {
namespace {

constexpr std::size_t max_key_shown = 200;
constexpr std::size_t max_source_shown = 4096;
constexpr char32_t no_break_space = 0xa0;

}  // namespace

std::string printable(std::string_view text, std::size_t limit) {
  std::string out;
  for (; !text.empty() && limit > 0; --limit) {
    const char32_t c = take_code_point(text).value_or(replacement_character);
    if (is_invisible(c) || c == no_break_space) {
      out += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      append_utf8(out, c);
    }
  }
  return text.empty() ? out : out + "...";
}

void Findings::add(std::string_view key, std::string_view message) {
  if (full()) {
    ++omitted_;
    return;
  }
  lines_.push_back(fmt::format("{}: {}{}{}", printable(source_, max_source_shown), printable(key, max_key_shown),
                               key.empty() ? "" : ": ", message));
}

std::vector<std::string> Findings::lines() const {
  auto lines = lines_;
  if (omitted_ > 0) {
    lines.push_back(fmt::format("{}: and {} more {}", printable(source_, max_source_shown), omitted_, plural_));
  }
  return lines;
}

}  // namespace srt::schema
