#include "launcher/rules/repositories.hpp"

#include "base/text.hpp"
#include "launcher/rules/git_config.hpp"

namespace srt::launcher {
namespace {

using Role = GitPath::Role;

constexpr std::size_t max_pointer_size = 8 * kib;
constexpr int max_include_depth = 10;  // As in git.

std::optional<std::string> read_line(const Files& files, const std::string& path) {
  const Resolved file = resolve(files, path);
  const auto text = file.exists() ? files.read(file.path, max_pointer_size) : std::nullopt;
  return text ? std::optional(std::string(trimmed(*text, "\r\n"))) : std::nullopt;
}

std::vector<DirectoryEntry> entries_in(const Files& files, const Resolved& directory) {
  if (directory.kind != Kind::directory) return {};
  return files.list(directory.path).value_or(std::vector<DirectoryEntry>());
}

// A bare repository runs its hooks in its own directory.
std::string work_tree_of(std::string_view directory) {
  return std::string(name_of(directory) == ".git" ? parent_of(directory) : directory);
}

}  // namespace

std::optional<std::string> read_git_pointer(const Files& files, const std::string& path) {
  constexpr std::string_view mark = "gitdir: ";
  const auto line = read_line(files, path);
  if (!line || !line->starts_with(mark)) return std::nullopt;
  return seen_from(parent_of(path), line->substr(mark.size()));
}

void RepositoryFinder::look_in_and_above(std::string_view directory) {
  std::ignore = shared_settings();  // Other repositories obey these too.
  for (; looked_in_.emplace(directory).second; directory = parent_of(directory)) {
    const std::string dot_git = join(directory, ".git");
    const bool is_top_level = protection_.is_top_level_or_above(directory);
    const Kind kind = resolve(files_, dot_git).kind;
    if (kind == Kind::file && (is_top_level || !is_own_(dot_git))) found_.push_back({Role::pointer, dot_git});
    if (is_top_level && kind == Kind::absent) found_.push_back({Role::directory, dot_git});
    if (kind != Kind::absent && (is_top_level || !is_own_(dot_git))) follow(dot_git);

    const std::string here(directory);
    if (is_git_directory(here) && !is_own_(here) && !is_own_(join(here, "config"))) {
      add_directory(here, work_tree_of(here), Role::hooks);
    }
  }
}

void RepositoryFinder::follow(const std::string& dot_git) {
  const std::string work_tree(parent_of(dot_git));
  if (resolve(files_, dot_git).kind != Kind::file) return add_directory(dot_git, work_tree, Role::hooks);
  const auto directory = read_git_pointer(files_, dot_git);
  if (!directory) return;
  found_.push_back({Role::nested_pointer, dot_git});
  const bool may_go = name_of(parent_of(*directory)) == "worktrees" && !protection_.is_top_level_or_above(work_tree);
  add_directory(*directory, work_tree, may_go ? Role::worktree_hooks : Role::hooks);
}

// Git asks for more, but the command could take the rest away for a while.
bool RepositoryFinder::is_git_directory(const std::string& directory) const {
  const Resolved config = resolve(files_, join(directory, "config"));
  const auto text = config.kind == Kind::file ? files_.read(config.path, max_git_config_size) : std::nullopt;
  return text && std::ranges::count(GitConfig::parse(*text).entries, "core.repositoryformatversion",
                                    &GitConfig::Entry::key) > 0;
}

// With no `work_tree`, only its configuration names one.
void RepositoryFinder::add_directory(const std::string& spelt, const std::string& work_tree, Role hooks_role) {
  const Resolved directory = resolve(files_, spelt);
  found_.push_back({Role::directory, spelt});
  if (directory.kind != Kind::directory || !added_.emplace(directory.path, work_tree).second) return;

  const auto common_name = read_line(files_, join(directory.path, "commondir"));
  std::string common = common_name ? seen_from(directory.path, *common_name) : directory.path;
  // As spelt it climbs out of this directory, which would then have to stay.
  if (Resolved resolved = resolve(files_, common); resolved.links.empty()) common = std::move(resolved.whole);
  Settings settings = shared_settings();
  read_config(join(common, "config"), settings);
  read_config(join(directory.path, "config.worktree"), settings);
  for (std::string& tree : settings.work_trees) tree = seen_from(directory.path, tree);
  for (const std::string& tree : settings.work_trees) found_.push_back({Role::nested_pointer, join(tree, ".git")});
  if (!work_tree.empty()) settings.work_trees.push_back(work_tree);
  for (const std::string& tree : settings.work_trees) {
    for (const std::string& value : settings.hooks_paths) {
      if (const auto hooks = path_in_config(value, tree)) add_hooks(*hooks, hooks_role);
    }
  }
  if (common_name) add_directory(common, work_tree_of(resolve(files_, common).whole), Role::hooks);
  add_hook_links(join(directory.path, "hooks"), Role::hooks);
  add_worktrees(join(directory.path, "worktrees"));
  add_modules(join(directory.path, "modules"));
}

void RepositoryFinder::add_worktrees(const std::string& directory) {
  for (const auto& [name, kind] : entries_in(files_, resolve(files_, directory))) {
    const std::string inner = join(directory, name);
    if (kind == Kind::file || is_own_(inner)) continue;
    found_.push_back({Role::directory, inner});
    const auto dot_git = read_line(files_, join(inner, "gitdir"));
    const std::string pointer = dot_git ? resolve(files_, seen_from(inner, *dot_git)).whole : "";
    // The command can write that file, so it counts only for a pointer that agrees with it.
    const auto back = dot_git && !is_own_(pointer) ? read_git_pointer(files_, pointer) : std::nullopt;
    if (back && resolve(files_, *back).path == resolve(files_, inner).path) follow(pointer);
  }
}

// A submodule's name may hold slashes.
void RepositoryFinder::add_modules(const std::string& directory) {
  for (const auto& [name, kind] : entries_in(files_, resolve(files_, directory))) {
    if (kind == Kind::file) continue;
    const std::string inner = join(directory, name);
    if (resolve(files_, join(inner, "config")).kind == Kind::file) {
      add_directory(inner, "", Role::hooks);
    } else if (kind == Kind::directory) {
      add_modules(inner);
    }
  }
}

void RepositoryFinder::add_hooks(const std::string& directory, Role role) {
  found_.push_back({role, directory});
  add_hook_links(directory, role);
  // Husky's hooks are in .husky/_, and each runs its namesake in the directory above.
  if (name_of(directory) == "_") add_hooks(std::string(parent_of(directory)), role);
}

void RepositoryFinder::add_hook_links(const std::string& directory, Role role) {
  const Resolved resolved = resolve(files_, directory);
  if (resolved.ends_in_link) found_.push_back({role, directory});
  for (const auto& [name, kind] : entries_in(files_, resolved)) {
    if (kind == Kind::link) found_.push_back({role, join(directory, name)});
  }
}

// An include counts whatever its condition, since the command can change the branch.
void RepositoryFinder::read_config(const std::string& spelt, Settings& settings, int depth) {
  const Resolved file = resolve(files_, spelt);
  if (depth > 0 || file.ends_in_link) found_.push_back({Role::config, spelt});
  const auto text =
      file.exists() && depth <= max_include_depth ? files_.read(file.path, max_git_config_size) : std::nullopt;
  if (!text || !settings.files.insert(file.path).second) return;
  for (const GitConfig::Entry& entry : GitConfig::parse(*text).entries) {
    if (!entry.value) continue;
    if (entry.key == "core.hookspath") settings.hooks_paths.push_back(*entry.value);
    if (entry.key == "core.worktree") settings.work_trees.push_back(*entry.value);
    const bool includes = entry.key == "include.path" || (entry.section() == "includeif" && entry.name() == "path");
    const auto included = includes ? path_in_config(*entry.value, parent_of(spelt)) : std::nullopt;
    if (included) read_config(*included, settings, depth + 1);
  }
}

const RepositoryFinder::Settings& RepositoryFinder::shared_settings() {
  if (shared_settings_) return *shared_settings_;
  Settings& settings = shared_settings_.emplace();
  for (const std::string& path : protection_.git_configs) {
    found_.push_back({Role::shared_config, path});
    read_config(path, settings);
  }
  for (const std::string& value : settings.hooks_paths) {
    const auto hooks = value.starts_with('/') || value.starts_with('~') ? path_in_config(value, "/") : std::nullopt;
    if (hooks) add_hooks(*hooks, Role::hooks);
  }
  return settings;
}

std::optional<std::string> RepositoryFinder::path_in_config(std::string_view value, std::string_view base) const {
  while (value.size() > 1 && value.ends_with('/')) value.remove_suffix(1);
  if (value.empty() || value.contains('\0')) return std::nullopt;
  if (!value.starts_with("~/")) return seen_from(base, value);
  return protection_.home.empty() ? std::nullopt : std::optional(join(protection_.home, value.substr(2)));
}

}  // namespace srt::launcher
