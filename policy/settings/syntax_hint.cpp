#include "policy/settings/syntax_hint.hpp"

#include "base/text.hpp"

namespace srt {
namespace {

std::string_view json_hint(std::string_view before, std::string_view line) {
  if (line.starts_with('#') || line.starts_with("//") || line.contains(" //") || line.starts_with("/*")) {
    return "JSON has no comments; a file named *.yaml may have them";
  }
  const bool closes = line.starts_with('}') || line.starts_with(']');
  if ((closes && before.ends_with(',')) || line.contains(",]") || line.contains(",}")) {
    return "JSON takes no comma after the last item";
  }
  return {};
}

}  // namespace

std::string_view syntax_hint(std::string_view text, std::size_t number, Syntax syntax) {
  std::string_view rest = text;
  while (number-- > 1) take_until(rest, '\n');
  const auto before = trimmed(text.substr(0, text.size() - rest.size()), " \t\n");
  const auto line = trimmed(take_until(rest, '\n'));

  if (line.starts_with("```")) return "remove the Markdown fence";
  if (line.contains("\u00a0")) return "the line holds a no-break space";
  if (line.contains("\u201c") || line.contains("\u201d")) return "the line holds curly quotes";
  if (syntax == Syntax::json) return json_hint(before, line);
  return line.contains("]:") ? "put quotes around an IPv6 address, as in \"[::1]:443\"" : "";
}

}  // namespace srt
