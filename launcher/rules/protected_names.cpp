#include "launcher/rules/protected_names.hpp"

#include <span>

#include "base/text.hpp"
#include "policy/settings/protected_names.hpp"

namespace srt::launcher {
namespace {

constexpr ProtectedName dot_git{".git", true};

// The depth counts the names on the way to a file, so what holds files must lie one level higher.
bool is_within_depth(const ProtectedName& name, int level, int depth) {
  const bool holds_files = name.is_directory || name.path.contains('/');
  return level == 0 || level < depth - (holds_files ? 1 : 0);
}

bool starts_with_name(std::string_view rest, std::string_view name) {
  return starts_with_ignoring_case(rest, name) && (rest.size() == name.size() || rest[name.size()] == '/');
}

std::optional<NameInPath> find_below(std::string_view top, std::span<const ProtectedName> names,
                                     const Protection& protection, std::string_view path) {
  if (!is_within(path, top)) return std::nullopt;
  std::string_view rest = relative_to(top, path);
  for (int level = 0; level < protection.depth && !rest.empty(); ++level) {
    for (const ProtectedName& name : rest.starts_with('.') ? names : names.first(0)) {
      if (!starts_with_name(rest, name.path) || !is_within_depth(name, level, protection.depth)) continue;
      if (!protection.protects(name.path)) continue;
      return NameInPath{path.substr(0, path.size() - rest.size() + name.path.size()), level == 0};
    }
    // Packages ship such names, and protecting them would keep a package manager from replacing the package.
    if (take_until(rest, '/') == "node_modules") break;
  }
  return std::nullopt;
}

std::optional<NameInPath> find_among(std::span<const ProtectedName> names, const Protection& protection,
                                     std::string_view path) {
  std::optional<NameInPath> found;
  for (const std::string& top : protection.directories) {
    const auto name = find_below(top, names, protection, path);
    if (name && (!found || name->is_top_level)) found = name;
  }
  return found;
}

}  // namespace

bool Protection::is_top_level_or_above(std::string_view directory) const {
  return std::ranges::any_of(directories, [&](const std::string& top) { return is_within(top, directory); });
}

std::optional<NameInPath> find_protected_name(const Protection& protection, std::string_view path) {
  return find_among(protected_names, protection, path);
}

std::optional<NameInPath> find_dot_git(const Protection& protection, std::string_view path) {
  return find_among({&dot_git, 1}, protection, path);
}

bool ends_in_protected_name(std::string_view path) {
  const auto ends_it = [&](const ProtectedName& name) {
    const std::size_t size = name.path.size();
    return path.size() > size && path[path.size() - size - 1] == '/' &&
           equal_ignoring_case(path.substr(path.size() - size), name.path);
  };
  return ends_it(dot_git) || ends_it({"config"}) || std::ranges::any_of(protected_names, ends_it);
}

bool may_hold_protected_name(const Protection& protection, std::string_view directory) {
  return std::ranges::any_of(protection.directories, [&](const std::string& top) {
    if (!is_within(directory, top)) return is_within(top, directory);
    const auto names = split(relative_to(top, directory), '/');
    return std::ssize(names) < std::max(protection.depth, 2) && std::ranges::count(names, "node_modules") == 0;
  });
}

void seek_protected_names(const Protection& protection, const std::string& top, Search& search) {
  std::string prefix;
  for (int level = 0; level < protection.depth; ++level, prefix += "*/") {
    const auto seek = [&](const ProtectedName& name, Purpose purpose) {
      if (!is_within_depth(name, level, protection.depth) || !protection.protects(name.path)) return;
      search.add(top, prefix + std::string(name.path), purpose, protected_origin);
    };
    for (const ProtectedName& name : protected_names) seek(name, Purpose::protected_name);
    seek(dot_git, Purpose::repository);
  }
}

}  // namespace srt::launcher
