#include "launcher/rules/git_config.hpp"

#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt::launcher {
namespace {

constexpr bool is_config_blank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
constexpr bool is_config_name(char c) { return is_alnum(c) || c == '-'; }
constexpr bool begins_comment(char c) { return c == '#' || c == ';'; }

// Each step returns false at a fault.
class GitConfigReader {
 public:
  explicit GitConfigReader(std::string_view text) : rest_(without_byte_order_mark(text)) {}

  bool read_into(std::vector<GitConfig::Entry>& entries) {
    while (!rest_.empty()) {
      const char c = next();
      if (c == '\n' || is_config_blank(c)) continue;
      if (begins_comment(c)) {
        take_until(rest_, '\n');
      } else if (c == '[') {
        if (!read_section()) return false;
      } else {
        GitConfig::Entry entry;
        if (!is_alnum(c) || is_digit(c) || !read_entry(c, entry)) return false;
        entries.push_back(std::move(entry));
      }
    }
    return true;
  }

 private:
  // The end of the text counts as that of a line.
  char next() {
    if (rest_.starts_with("\r\n")) rest_.remove_prefix(1);
    if (rest_.empty()) return '\n';
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  bool read_section() {
    prefix_.clear();
    char c = next();
    for (; is_config_name(c) || c == '.'; c = next()) prefix_ += to_lower(c);
    if (is_config_blank(c)) {
      while (is_config_blank(c)) c = next();
      if (c != '"' || !read_subsection()) return false;
      c = next();
    }
    if (c != ']' || prefix_.empty()) return false;
    prefix_ += '.';
    return true;
  }

  bool read_subsection() {
    prefix_ += '.';
    for (char c = next(); c != '"'; c = next()) {
      if (c == '\\') c = next();
      if (c == '\n') return false;
      prefix_ += c;
    }
    return true;
  }

  bool read_entry(char c, GitConfig::Entry& entry) {
    entry.key = prefix_;
    for (; is_config_name(c); c = next()) entry.key += to_lower(c);
    while (c == ' ' || c == '\t') c = next();
    return c == '\n' || (c == '=' && read_value(entry.value.emplace()));
  }

  bool read_value(std::string& value) {
    std::string blanks;  // They count only if more follows.
    bool is_quoted = false;
    for (char c = next(); c != '\n'; c = next()) {
      if (!is_quoted && begins_comment(c)) {
        take_until(rest_, '\n');
        break;
      }
      if (!is_quoted && is_config_blank(c)) {
        if (!value.empty()) blanks += c;
        continue;
      }
      value += std::exchange(blanks, {});
      if (c == '"') is_quoted = !is_quoted;
      if (c == '\\' && !read_escape(value)) return false;
      if (c != '"' && c != '\\') value += c;
    }
    return !is_quoted;
  }

  bool read_escape(std::string& value) {
    constexpr std::string_view letters = "tbn\\\"";
    constexpr std::string_view meanings = "\t\b\n\\\"";
    const char c = next();
    if (letters.contains(c)) value += meanings[letters.find(c)];
    return c == '\n' || letters.contains(c);
  }

  std::string_view rest_;
  std::string prefix_;  // Of the keys in this section.
};

}  // namespace

GitConfig GitConfig::parse(std::string_view text) {
  GitConfig config;
  config.is_valid = GitConfigReader(text).read_into(config.entries) && !text.contains('\0');
  return config;
}

}  // namespace srt::launcher
