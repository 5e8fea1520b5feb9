#include "launcher/plan/protected_names.hpp"

#include <algorithm>
#include <array>

namespace srt::launcher {
namespace {

constexpr std::array protected_files{".bashrc",    ".bash_profile", ".zshrc",     ".zprofile", ".profile",
                                     ".gitconfig", ".gitmodules",   ".ripgreprc", ".mcp.json"};
constexpr std::array protected_directories{".vscode", ".idea", ".claude/commands", ".claude/agents"};

// Large, and full of names that a branch may have.
constexpr std::array git_stores{"objects", "refs", "logs", "lfs", "hooks", "rr-cache"};

constexpr const char* protected_name = "a protected name";

}  // namespace

// Even in a read-only working directory, one of these may be a link to something writable.
void ProtectedNames::protect_in(const std::string& directory, Search& search) {
  for (const char* name : protected_files) rules_.deny_write({join(directory, name), protected_name});
  for (const char* name : protected_directories) rules_.deny_write({join(directory, name), protected_name});
  protect_repository(join(directory, ".git"));
  if (rules_.grants_writing_in(directory)) seek_below(directory, search);
}

void ProtectedNames::seek_below(const std::string& directory, Search& search) const {
  std::string prefix;
  const auto seek = [&](const char* name, Purpose purpose = Purpose::protected_name) {
    search.add(directory, prefix + name, purpose, protected_name);
  };
  for (int level = 0; level < depth_; ++level, prefix += "*/") {
    std::ranges::for_each(protected_files, seek);
    if (level > 0 && level == depth_ - 1) break;
    std::ranges::for_each(protected_directories, seek);
    seek(".git", Purpose::repository);
    seek(".git/hooks");  // For the other letter cases.
    if (!allows_git_config_) seek(".git/config");
  }
}

void ProtectedNames::protect_repository(const std::string& dot_git) {
  if (resolve(files_, dot_git).kind != Kind::directory) {
    rules_.deny_write_if_present({dot_git, protected_name});
    return;
  }
  protect_hooks_and_config(dot_git);
  protect_redirections(dot_git);
  for (const char* name : {"modules", "worktrees"}) {
    const Resolved inner = resolve(files_, join(dot_git, name));
    if (inner.kind != Kind::directory || !rules_.grants_writing_in(inner.path)) continue;
    rules_.hold_way_to(inner);
    protect_inner_repositories(inner.path, false);
  }
}

void ProtectedNames::protect_hooks_and_config(const std::string& directory) {
  rules_.deny_write({join(directory, "hooks"), protected_name});
  if (!allows_git_config_) rules_.deny_write({join(directory, "config"), protected_name});
}

// These get no stand-in: any commondir makes git ignore core.bare and core.worktree.
void ProtectedNames::protect_redirections(const std::string& directory) {
  rules_.deny_write_if_present({join(directory, "commondir"), protected_name});
  if (!allows_git_config_) rules_.deny_write_if_present({join(directory, "config.worktree"), protected_name});
}

// A submodule's name may hold slashes, and it may have submodules and worktrees of its own.
void ProtectedNames::protect_inner_repositories(const std::string& directory, bool is_repository) {
  const auto entries = files_.list(directory);
  if (!entries) {
    rules_.deny_write({directory, protected_name});
    return;
  }
  for (const auto& [name, kind] : *entries) {
    const bool is_store = is_repository && std::ranges::count(git_stores, name) > 0;
    if (kind == Kind::file || is_store) continue;
    const std::string path = join(directory, name);
    if (resolve(files_, path).kind == Kind::file) continue;
    const bool has_config = resolve(files_, join(path, "config")).kind == Kind::file;
    if (has_config) protect_hooks_and_config(path);
    protect_redirections(path);
    if (kind == Kind::directory) protect_inner_repositories(path, files_.kind(join(path, "HEAD")) != Kind::absent);
  }
}

}  // namespace srt::launcher
