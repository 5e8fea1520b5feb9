#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>

// Arithmetic on absolute paths that have no doubled or trailing slash.
namespace srt::launcher {

constexpr bool is_within(std::string_view path, std::string_view tree) {
  return tree == "/" || (path.starts_with(tree) && (path.size() == tree.size() || path[tree.size()] == '/'));
}

constexpr bool overlap(std::string_view a, std::string_view b) { return is_within(a, b) || is_within(b, a); }

constexpr std::string_view parent_of(std::string_view path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

constexpr std::string_view name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline std::string join(std::string_view directory, std::string_view name) {
  std::string path;
  path.reserve(directory.size() + 1 + name.size());
  path.append(directory == "/" ? "" : directory).append(1, '/').append(name);
  return path;
}

// `path` as someone who works in `directory` means it.
inline std::string seen_from(std::string_view directory, std::string_view path) {
  return path.starts_with('/') ? std::string(path) : join(directory, path);
}

// What follows `tree` in a path that is within it, with no slash in front.
constexpr std::string_view relative_to(std::string_view tree, std::string_view path) {
  return path.substr(std::min(path.size(), tree == "/" ? 1 : tree.size() + 1));
}

// The part of `path` that has one name more than `above`, which is a shorter part of it.
constexpr std::string_view one_deeper(std::string_view above, std::string_view path) {
  return path.substr(0, path.find('/', above.size() + 1));
}

// The sandbox has its own view of these, which no entry changes.
constexpr bool is_in_dev_or_proc(std::string_view path) { return is_within(path, "/dev") || is_within(path, "/proc"); }

// Sorts a directory directly before everything in it.
struct TreeOrder {
  using is_transparent = void;
  bool operator()(std::string_view a, std::string_view b) const {
    const auto [x, y] = std::ranges::mismatch(a, b);
    if (x == a.end() || y == b.end()) return y != b.end();
    return *y != '/' && (*x == '/' || *x < *y);
  }
};

using PathSet = std::set<std::string, TreeOrder>;

// The deepest key of `trees` that `path` is at or below, or the end.
auto find_cover(const auto& trees, std::string_view path) {
  for (;; path = parent_of(path)) {
    if (const auto found = trees.find(path); found != trees.end() || path == "/") return found;
  }
}

bool covers(const auto& trees, std::string_view path) { return find_cover(trees, path) != trees.end(); }

}  // namespace srt::launcher
