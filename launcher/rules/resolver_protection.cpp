// The rules for protected names and repositories.
#include "launcher/rules/resolver.hpp"
#include "policy/settings/protected_names.hpp"

namespace srt::launcher {

void RuleResolver::protect(Protection protection) {
  repositories_.emplace(book_.protection.emplace(std::move(protection)), files_, is_own_);
}

// Even in a read-only working directory, one of these may be a link to something writable.
void RuleResolver::resolve_protection() {
  if (!book_.protection || !repositories_) return;
  const Protection& protection = *book_.protection;
  for (const std::string& top : protection.directories) {
    for (const auto& [name, is_directory] : protected_names) {
      const IfAbsent if_absent = is_directory ? IfAbsent::stand_in_for_directory : IfAbsent::stand_in_for_file;
      if (protection.protects(name)) protect_name(join(top, name), Purpose::deny_write, if_absent);
    }
    repositories_->look_in_and_above(top);
  }
  for (const std::string& root : protection.roots) {
    repositories_->look_in_and_above(root);
    if (enforcer_ == Enforcer::broker) add(join(root, ".git"), Purpose::repository, protected_origin);
  }
  protect_git_paths();
}

void RuleResolver::protect_git_paths() {
  if (!book_.protection || !repositories_) return;
  using enum GitPath::Role;
  const bool has_hooks = book_.protection->protects(git_hooks_name);
  const bool has_config = book_.protection->protects(git_config_name);
  for (const auto& [role, path] : repositories_->take()) {
    if (role == directory) protect_git_directory(path);
    if (role == pointer) protect_name(path, Purpose::deny_write, IfAbsent::nothing);
    if (role == nested_pointer) protect_nested_pointer(path);
    if (role == hooks && has_hooks) protect_name(path, Purpose::deny_write, IfAbsent::stand_in_for_directory);
    if (role == worktree_hooks && has_hooks) protect_name(path, Purpose::keep_content, IfAbsent::nothing);
    // Git stops at an include that it cannot read, as it could not a stand-in.
    if ((role == config || role == shared_config) && has_config)
      protect_name(path, Purpose::git_config, IfAbsent::nothing);
  }
}

void RuleResolver::protect_nested_pointer(const std::string& path) {
  const std::string real = resolve(files_, path).whole;
  const auto directory =
      enforcer_ == Enforcer::broker && !is_own_(real) ? read_git_pointer(files_, real) : std::nullopt;
  if (directory) add(real, Purpose::git_pointer, *directory);
}

void RuleResolver::protect_git_directory(const std::string& path) {
  const Resolved directory = resolve(files_, path);
  if (enforcer_ == Enforcer::broker) {
    deny_changes(directory, Purpose::git_directory, protected_origin, IfAbsent::nothing);
    // If its .git is absent or spoilt, git takes a directory that has a HEAD for a bare repository, and obeys its
    // config.
    const std::string head = join(parent_of(path), "HEAD");
    if (name_of(path) == ".git" && files_.kind(head) == Kind::absent)
      protect_name(head, Purpose::deny_write, IfAbsent::nothing);
    return;
  }
  if (directory.kind != Kind::directory || !book_.protection) return;
  // No commondir gets a stand-in: any makes git ignore core.bare and core.worktree.
  protect_name(join(path, "commondir"), Purpose::deny_write, IfAbsent::nothing);
  const bool is_worktree = files_.kind(join(directory.path, "commondir")) == Kind::file && name_of(path) != ".git";
  if (book_.protection->protects(git_config_name)) {
    protect_name(join(path, "config.worktree"), Purpose::deny_write, IfAbsent::nothing);
    if (!is_worktree) protect_name(join(path, "config"), Purpose::deny_write, IfAbsent::stand_in_for_file);
  }
  if (book_.protection->protects(git_hooks_name) && !is_worktree) {
    protect_name(join(path, "hooks"), Purpose::deny_write, IfAbsent::stand_in_for_directory);
  }
}

void RuleResolver::protect_name(const std::string& path, Purpose purpose, IfAbsent if_absent) {
  deny_changes(resolve(files_, path), purpose, protected_origin, if_absent);
}

}  // namespace srt::launcher
