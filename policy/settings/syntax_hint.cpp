#include "policy/settings/syntax_hint.hpp"

#include <array>
#include <utility>

#include "base/text.hpp"

namespace srt {
namespace {

// By what the parser's message holds. The first that fits is taken.
constexpr auto json_slips = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"unexpected '}'; expected string", "JSON takes no comma after the last item"},
    {"unexpected ']'; expected '['", "JSON takes no comma after the last item"},
    {"unexpected end of input", "a { or [ is never closed"},
    {"expected end of input", "the whole file must be inside one pair of braces"},
    {"; expected '}'", "a comma or a } is missing before this"},
    {"; expected ']'", "a comma or a ] is missing before this"},
    {"after backslash", "write a backslash twice, and use / in paths"},
    {"must be followed by 4 hex", "write a backslash twice, and use / in paths"},
    {"(LF)", "a quote is never closed"},
    {"invalid literal", "keys and strings need double quotes, and true and false are in lower case"},
});

std::string_view json_hint(std::string_view text, std::string_view line, std::string_view message) {
  const bool is_stray = message == "invalid literal";
  const bool has_comment =
      line.starts_with("//") || line.contains(" //") || line.starts_with("/*") || line.contains(" /*");
  if (is_stray && (has_comment || line.starts_with('#') || line.contains(" #"))) {
    return "JSON has no comments; a file named *.yaml may have them";
  }
  if (is_alnum(text.front()) || text.starts_with("---")) {
    return "the file is read as JSON; if it is YAML, its name must end in .yaml or .yml";
  }
  for (const auto& [words, hint] : json_slips) {
    if (message.contains(words)) return hint;
  }
  return {};
}

std::string_view yaml_hint(std::string_view before, std::string_view line) {
  if (line.substr(0, line.find_first_not_of(" \t")).contains('\t')) return "indent with spaces, not tabs";
  if (before.contains("\u00a0")) return "the line above holds a no-break space; type a plain one";
  if (before.starts_with("//") || trimmed(line).starts_with("//")) return "a YAML comment starts with #";
  return line.contains("]:") ? "put quotes around an IPv6 address, as in \"[::1]:443\"" : "";
}

}  // namespace

std::string_view syntax_hint(std::string_view text, const json::SyntaxError& error, Syntax syntax) {
  std::string_view line;
  std::string_view before;
  std::string_view rest = text;
  for (std::size_t number = 0; number < error.line; ++number) before = std::exchange(line, take_until(rest, '\n'));

  if (text.starts_with("{\\rtf")) return "this is rich text; save it as plain text";
  if (trimmed(line).starts_with("```")) return "remove the Markdown fence";
  if (line.contains("\u00a0")) return "the line holds a no-break space; type a plain one";
  for (const std::string_view quote : {"\u2018", "\u201c", "\u201d", "\u201e"}) {
    if (line.contains(quote)) return "the line holds curly quotes; type straight ones";
  }
  if (syntax == Syntax::yaml) return yaml_hint(trimmed(before), line);
  return json_hint(trimmed(text, " \t\n"), trimmed(line), error.message);
}

}  // namespace srt
