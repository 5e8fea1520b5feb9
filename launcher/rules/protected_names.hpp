#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/rules/search.hpp"
#include "policy/settings/protected_names.hpp"

namespace srt::launcher {

// Where names are protected that programs on the host run or obey. No allowWrite covers them.
struct Protection {
  // The working directory and those of --project, whose own names are those of the top level.
  std::vector<std::string> directories;
  int depth = 0;
  std::vector<std::string> released;
  std::vector<std::string> roots;        // The writable ones, from which repositories are looked for too.
  std::vector<std::string> git_configs;  // The user's and the system's, as spelt.
  std::string home;

  [[nodiscard]] bool protects(std::string_view name) const { return std::ranges::count(released, name) == 0; }
  [[nodiscard]] bool is_top_level_or_above(std::string_view directory) const;
};

// The start of a path, up to the end of a protected name or of a `.git`.
struct NameInPath {
  std::string_view path;
  bool is_top_level;
};

// Each takes the first that is within the depth, in any letter case.
// One of a top level comes before any other.
[[nodiscard]] std::optional<NameInPath> find_protected_name(const Protection& protection, std::string_view path);
[[nodiscard]] std::optional<NameInPath> find_dot_git(const Protection& protection, std::string_view path);

// At any depth, since a directory above it may yet be moved up. `config` counts, as the mark of a bare repository.
[[nodiscard]] bool ends_in_protected_name(std::string_view path);
[[nodiscard]] bool may_hold_protected_name(const Protection& protection, std::string_view directory);

// Has `search` find those that exist in and below `top`, which is one of its directories.
void seek_protected_names(const Protection& protection, const std::string& top, Search& search);

}  // namespace srt::launcher
