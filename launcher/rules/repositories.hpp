#pragma once

#include <set>
#include <string>
#include <vector>

#include "launcher/rules/protected_names.hpp"

namespace srt::launcher {

// Something that the host's git would run or obey. It need not exist, and its path is as git would spell it.
struct GitPath {
  enum class Role : std::uint8_t {
    directory,       // A repository's own, such as .git.
    pointer,         // A file that names such a directory, and that must stay.
    nested_pointer,  // That of a submodule or of another work tree.
    hooks,           // A directory of them, or what one of them links to.
    worktree_hooks,  // The same in another work tree, which the command may remove.
    config,
    shared_config,  // The user's or the system's.
  };
  Role role;
  std::string path;
};

// The path that a `.git` file names, if it is one that names any.
[[nodiscard]] std::optional<std::string> read_git_pointer(const Files& files, const std::string& path);

// Finds repositories as git does.
class RepositoryFinder {
 public:
  RepositoryFinder(const Protection& protection, const Files& files, IsOwn is_own)
      : protection_(protection), files_(files), is_own_(std::move(is_own)) {}

  void look_in_and_above(std::string_view directory);
  void follow(const std::string& dot_git);

  [[nodiscard]] std::vector<GitPath> take() { return std::exchange(found_, {}); }

 private:
  struct Settings {
    std::vector<std::string> hooks_paths;
    std::vector<std::string> work_trees;
    std::set<std::string> files;  // That they were read from.
  };

  void add_directory(const std::string& spelt, const std::string& work_tree, GitPath::Role hooks_role);
  void add_worktrees(const std::string& directory);
  void add_modules(const std::string& directory);
  void add_hooks(const std::string& directory, GitPath::Role role);
  void add_hook_links(const std::string& directory, GitPath::Role role);
  void read_config(const std::string& spelt, Settings& settings, int depth = 0);
  [[nodiscard]] const Settings& shared_settings();
  [[nodiscard]] bool is_git_directory(const std::string& directory) const;
  [[nodiscard]] std::optional<std::string> path_in_config(std::string_view value, std::string_view base) const;

  const Protection& protection_;
  const Files& files_;
  IsOwn is_own_;
  std::vector<GitPath> found_;
  std::set<std::string, std::less<>> looked_in_;
  std::set<std::pair<std::string, std::string>> added_;  // With their work trees.
  std::optional<Settings> shared_settings_;
};

}  // namespace srt::launcher
