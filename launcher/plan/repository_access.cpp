#include "launcher/plan/repository_access.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/plan/work_tree.hpp"
#include "launcher/rules/repositories.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_link_back_size = 8 * kib;

// A linked worktree's directory lies in the repository's, and names the worktree's `.git` in turn.
std::optional<std::string> repository_of_worktree(const std::string& dot_git, const Files& files) {
  const auto pointer = read_git_pointer(files, dot_git);
  const Resolved own = resolve(files, pointer.value_or("/"));
  if (own.kind != Kind::directory || name_of(parent_of(own.path)) != "worktrees") return std::nullopt;
  const auto link_back = files.read(join(own.path, "gitdir"), max_link_back_size);
  if (!link_back || resolve(files, seen_from(own.path, trimmed(*link_back, "\r\n"))).path != dot_git)
    return std::nullopt;
  return std::string(parent_of(parent_of(own.path)));
}

}  // namespace

std::optional<std::string> repository_of(std::string_view directory, const Files& files) {
  const auto top = top_of_work_tree(directory, files);
  if (!top || top == "/") return std::nullopt;
  const std::string dot_git = join(*top, ".git");
  const Kind kind = files.kind(dot_git);
  auto found = kind == Kind::file        ? repository_of_worktree(dot_git, files)
               : kind == Kind::directory ? std::optional(dot_git)
                                         : std::nullopt;
  // A worktree that the project itself has made up may lie in any directory.
  const bool is_repository = found && files.is_callers(*found) && files.kind(join(*found, "HEAD")) == Kind::file &&
                             files.kind(join(*found, "objects")) == Kind::directory;
  return is_repository ? found : std::nullopt;
}

std::vector<std::string> advise_on_commits(const Plan& plan, const Files& files) {
  const PathRules& rules = plan.files.rules;
  if (rules.access(plan.directory) != Access::writable) return {};
  auto repository = repository_of(plan.directory, files);
  const char* other_remedy = repository ? "use --profile git, or " : "";
  // The profile grants no submodule's.
  const auto pointer = repository ? std::nullopt : read_git_pointer(files, join(plan.directory, ".git"));
  if (pointer) repository = resolve(files, *pointer).whole;
  if (!repository || has_any(rules.standing_of(*repository).above, Purpose::allow_write)) return {};
  return {fmt::format("git cannot commit here, since {} is not writable; {}add it to allowWrite", *repository,
                      other_remedy)};
}

}  // namespace srt::launcher
