// The part of the judge that knows what is in a repository's own directory.
#include <algorithm>

#include "base/format.hpp"
#include "base/text.hpp"
#include "launcher/rules/judge.hpp"
#include "launcher/rules/repositories.hpp"
#include "policy/settings/protected_names.hpp"

namespace srt::launcher {
namespace {

constexpr std::string_view lock_suffix = ".lock";
constexpr std::string_view usual_commondir = "../..\n";
constexpr std::string_view probed_link_target = "testing";  // `git init` makes such a link, to see whether it can.

// Below these come the names of branches and tags, which may be any.
bool holds_references(std::string_view directory) {
  const std::string name = lowered(name_of(directory));
  return equal_ignoring_case(name_of(parent_of(directory)), "refs") &&
         (name == "heads" || name == "remotes" || name == "tags");
}

bool is_git_config(std::string_view name) { return name == "config" || name == "config.worktree"; }

std::string_view without_lock_suffix(std::string_view name) {
  return name.ends_with(lock_suffix) ? name.substr(0, name.size() - lock_suffix.size()) : name;
}

bool is_obeyed_by_git(std::string_view name) {
  return is_git_config(without_lock_suffix(name)) || name == "hooks" || name == "commondir";
}

bool is_linked_worktree(std::string_view directory) {
  return equal_ignoring_case(name_of(parent_of(directory)), "worktrees");
}

}  // namespace

// All of them, since a command can give a path a further part: an earlier one may have left a repository that names it.
std::vector<Judge::GitPart> Judge::git_parts_of(const std::string& path) const {
  using enum GitPart::Role;
  std::vector<GitPart> parts;
  if (protection_->protects(git_config_name)) {
    if (rules_.has(path, Purpose::git_config)) parts.push_back({config});
    if (path.ends_with(lock_suffix) && rules_.has(without_lock_suffix(path), Purpose::git_config))
      parts.push_back({lock});
  }
  // A repository that the host has only just made is known by its name.
  const auto named = find_dot_git(*protection_, path);
  if (!named && !has_any(rules_.standing_of(path).above, Purpose::git_directory, Purpose::repository)) return parts;
  for (std::string_view git = path;; git = parent_of(git)) {
    const bool is_named = named && named->path.size() == git.size();
    const bool is_protected = rules_.has(git, Purpose::git_directory) || (is_named && named->is_top_level) ||
                              ((is_named || rules_.has(git, Purpose::repository)) && is_foreign(git));
    if (GitPart part = is_protected ? part_within(git, path) : GitPart(); part.role != other)
      parts.push_back(std::move(part));
    if (git == "/") return parts;
  }
}

Judge::GitPart Judge::part_within(std::string_view git, std::string_view path) const {
  using enum GitPart::Role;
  if (path.size() == git.size()) return {directory, std::string(git)};
  const std::string_view first = one_deeper(git, path);
  const std::string name = lowered(name_of(first));
  if (name == "hooks") return {protection_->protects(git_hooks_name) ? hooks : other, std::string(git)};
  if (name == "commondir") return {commondir, std::string(git)};
  if (is_git_config(without_lock_suffix(name)) && protection_->protects(git_config_name)) {
    return {name.ends_with(lock_suffix) ? lock : config, std::string(git)};
  }
  if (name != "modules" && name != "worktrees") return {};
  if (first.size() == path.size()) return {way};
  return name == "modules" ? part_within_modules(first, path) : part_within(one_deeper(first, path), path);
}

// A submodule's name may hold slashes, so only what follows it shows where it ends.
Judge::GitPart Judge::part_within_modules(std::string_view modules, std::string_view path) const {
  for (std::string_view git = one_deeper(modules, path); git.size() < path.size(); git = one_deeper(git, path)) {
    if (holds_references(git)) return {};
    const std::string_view next = one_deeper(git, path);
    if (!is_obeyed_by_git(lowered(name_of(next)))) continue;
    const bool is_submodule_itself =
        files_.kind(join(next, "config")) == Kind::file && files_.kind(join(git, "config")) != Kind::file;
    if (!is_submodule_itself) return part_within(git, path);
  }
  return {GitPart::Role::way};
}

bool Judge::git_allows(const Operation& operation, Verdict& verdict) const {
  const bool is_making = operation.change > Change::remove;
  return (is_making ? may_make_pointer(operation, verdict) : may_change_pointer(operation)) &&
         std::ranges::all_of(git_parts_of(operation.path),
                             [&](const GitPart& part) { return part_allows(operation, part, verdict); });
}

bool Judge::part_allows(const Operation& operation, const GitPart& part, Verdict& verdict) const {
  using enum GitPart::Role;
  using enum Change;
  const auto& [change, path, arrives] = operation;
  // The host's git will use even a repository that the command has made, so that gets only what git itself puts there.
  const auto is_new = [&] { return !part.directory.empty() && is_own_(part.directory); };
  const bool leaves_worktree = change == remove && is_linked_worktree(part.directory);
  switch (part.role) {
    case other: return true;
    case way:
      if (change == make_directory || change == remove) verdict.tracks_maker = true;
      if (change != make_link) return change != shut;
      verdict.content = probed_link_target;
      return !arrives && files_.kind(join(parent_of(path), "config")) == Kind::file && name_of(path).starts_with('t');
    case directory:
      verdict.tracks_maker = true;
      if (change == make_link || change == make_file || change == shut) return false;
      return change == make_directory || files_.kind(path) == Kind::directory ||
             !rules_.has(path, Purpose::git_directory);
    case hooks: {
      const bool is_directory = parent_of(path) == part.directory && (change == make_directory || change == alter);
      return is_new() && (change == remove || is_directory || (path.ends_with(".sample") && change != make_link));
    }
    case config: return leaves_worktree || change == probe || ((change == remove || change == alter) && is_new());
    case lock: verdict.tracks_maker = true; return change == make_file ? !arrives : change <= remove && is_own_(path);
    case commondir:
      if (change != make_file || arrives || !is_linked_worktree(part.directory)) return leaves_worktree;
      verdict.content = usual_commondir;
      return true;
  }
  return false;
}

// A `.git` file of the host's, at any depth. `git worktree remove` must be able to remove its own.
bool Judge::may_change_pointer(const Operation& operation) const {
  const std::string& path = operation.path;
  if (!equal_ignoring_case(name_of(path), ".git")) return true;
  if (files_.kind(path) == Kind::directory || is_own_(path) || path.contains("/node_modules/")) return true;
  const auto target = read_git_pointer(files_, path);
  if (target && operation.change == Change::remove && is_linked_worktree(*target)) return true;
  return !target && !find_dot_git(*protection_, path);
}

// The user may still work where the host's work tree was, so a `.git` comes back there only as it was.
bool Judge::may_make_pointer(const Operation& operation, Verdict& verdict) const {
  if (!rules_.has(operation.path, Purpose::git_pointer)) return true;
  verdict.content = fmt::format("gitdir: {}\n", rules_.origin_of(operation.path, Purpose::git_pointer));
  return operation.change == Change::make_file && !operation.arrives;
}

std::optional<GitConfigOf> Judge::config_to_review(const std::string& from, const std::string& to) const {
  if (protection_ == nullptr || !from.ends_with(lock_suffix) || without_lock_suffix(from) != to) return std::nullopt;
  std::optional<GitConfigOf> strictest;
  for (const GitPart& part : git_parts_of(to)) {
    if (part.role != GitPart::Role::config) return std::nullopt;
    strictest = std::min(strictest.value_or(GitConfigOf::new_submodule), owner_of(part));
  }
  return rules_.has(to, Purpose::git_pointer) ? std::nullopt : strictest;
}

GitConfigOf Judge::owner_of(const GitPart& config) const {
  const std::string& git = config.directory;
  if (git.empty() || !is_own_(git)) return GitConfigOf::host;
  const bool is_submodule = !equal_ignoring_case(name_of(git), ".git") && !is_linked_worktree(git);
  return is_submodule ? GitConfigOf::new_submodule : GitConfigOf::new_repository;
}

}  // namespace srt::launcher
