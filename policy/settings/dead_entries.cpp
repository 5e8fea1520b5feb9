#include "policy/settings/dead_entries.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "policy/percent.hpp"
#include "policy/rule_path.hpp"

namespace srt::schema {
namespace {

bool is_windows_path(std::string_view path) {
  const bool has_drive = path.size() > 2 && (path.substr(1, 2) == ":\\" || path.substr(1, 2) == ":/");
  return has_drive || path.starts_with("~\\") || path.starts_with(".\\") || path.starts_with("..\\") ||
         path.starts_with("\\\\");
}

// Past the start only a name in capitals counts, since web frameworks have files such as routes/$id.tsx.
bool has_shell_variable(std::string_view path) {
  if (path.starts_with('$') || (path.starts_with('%') && path.rfind('%') > 1)) return true;
  if (path.contains("${") || path.contains("$(")) return true;
  return std::ranges::any_of(split(path, '/'), [](std::string_view name) {
    const auto in_name = [](char c) { return is_upper(c) || is_digit(c) || c == '_'; };
    return name.size() > 1 && name[0] == '$' && !is_digit(name[1]) && std::ranges::all_of(name.substr(1), in_name);
  });
}

bool has_alternatives(std::string_view path) {
  const auto open = path.find('{');
  const auto close = path.find('}', open);
  return close != std::string_view::npos && path.substr(open, close - open).contains(',');
}

// But `[!-~]` is a range.
bool has_negated_set(std::string_view path) {
  const std::size_t start = std::min(path.find("[!"), path.find("[^"));
  return path.find(']', start) != std::string_view::npos && path[start + 2] != '-';
}

// As when YAML folds an item that is indented too far into the one before it, or a comma stands in the wrong place.
bool has_second_path(std::string_view path) {
  constexpr std::array joints{" ~/", ",~/", " /", ",/", " ./", ",./", " - ."};
  return std::ranges::any_of(joints, [&](const char* joint) { return path.contains(joint); });
}

bool has_shell_quoting(std::string_view path) {
  const bool is_quoted = path.size() > 1 && (path[0] == '"' || path[0] == '\'') && path.back() == path[0];
  return is_quoted || path.contains("\\ ");
}

bool has_outer_space(std::string_view text) { return trimmed(text, " \t\r\n").size() != text.size(); }

// A ? is also a wildcard, but not in `/api?x=1` or `/bucket?acl`.
bool has_query(std::string_view path) {
  if (!path.contains('?')) return false;
  const std::string_view word = path.substr(path.rfind('?') + 1);
  const auto in_word = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '&'; };
  return path.find('=', path.find('?')) != std::string_view::npos ||
         (word.size() > 2 && !is_digit(word[0]) && is_alnum(word[0]) && std::ranges::all_of(word, in_word));
}

// A request for exactly this path, with a letter in place of each wildcard.
std::string request_for(std::string_view path) {
  std::string target;
  for (const char c : percent_decoded(path)) {
    if (c == '/' && target.ends_with('/')) continue;
    target += c == '%' ? "%25" : std::string(1, std::string_view("*?#").contains(c) ? 'x' : c);
  }
  return target;
}

}  // namespace

std::string_view remedy_for_dead_path(std::string_view path) {
  if (is_windows_path(path)) return "write a Linux path, with / between directories";
  if (has_shell_variable(path)) return "variables are not expanded, so write ~ or the path in full";
  if (path.starts_with('~') && path.size() > 1 && is_lower(path[1]) && path.contains('/')) {
    return "only ~/ is expanded, so write another user's home in full";
  }
  if (path.starts_with("~.")) return "write ~/ before a name in the home directory";
  if (path.contains("://")) return "write a path, and not a URL";
  if (has_alternatives(path)) return "braces are not expanded, so give each alternative its own entry";
  if (has_negated_set(path)) return "a set cannot be negated, so list what it is to hold";
  if (has_second_path(path)) return "it looks like two paths, so give each its own entry, and check the indentation";
  if (has_shell_quoting(path)) return "write the path without the shell's quotes and backslashes";
  if (has_outer_space(path) || path.contains('\n')) return "write one path, with no space or line break around it";
  return {};
}

std::string_view remedy_for_dead_host(const HostPattern& pattern) {
  const std::string_view host = pattern.host;
  const bool has_empty_label = host.starts_with('.') || host.ends_with('.') || host.contains("..");
  if (pattern.kind != HostPattern::Kind::nothing && !has_empty_label) return {};
  if (host.find_first_of(" \t\n,;") != std::string_view::npos) {
    return "no host is spelt this way; give each host its own entry, with no spaces";
  }
  if (!std::ranges::all_of(host, is_visible)) {
    return "no host is spelt this way; retype it in ASCII, and write an international name in its xn-- form";
  }
  if (host.find_first_not_of("0123456789.") == std::string_view::npos) {
    return "no host is spelt this way; an address has four numbers from 0 to 255, and no *";
  }
  return "no host is spelt this way; a name has only letters, digits, - and _ between single dots";
}

std::string_view remedy_for_dead_request_path(std::string_view path) {
  if (path.empty()) return {};
  if (has_query(path)) {
    return "rules do not see the query; end the entry before the ?";
  }
  if (path.contains('#')) return "no request has a fragment; end the entry before the #, or write %23";
  if (has_outer_space(path) || path.contains(", "))
    return "it has a stray space; write one target, and %20 for a space";
  if (has_alternatives(path)) return "braces are not expanded; give each alternative its own entry";
  if (has_negated_set(path)) return "a set cannot be negated; list what it is to hold";
  if (!RequestPath::of(request_for(path))) {
    return "servers read such a path in different ways; write it with no dot segment, backslash or control character, "
           "and no ; before a slash";
  }
  return {};
}

}  // namespace srt::schema
