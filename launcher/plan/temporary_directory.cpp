#include "launcher/plan/temporary_directory.hpp"

#include <algorithm>

#include "launcher/plan/environment.hpp"

namespace srt::launcher {
namespace {

std::optional<std::string_view> chosen_by(const Caller& caller) {
  for (const char* name : {"CLAUDE_CODE_TMPDIR", "CLAUDE_TMPDIR"}) {
    if (const auto value = find_variable(caller.environment, name); value && !value->empty()) return value;
  }
  return std::nullopt;
}

// Another user's directory is not ours to share, unless the command is to work in it.
bool should_share(const std::string& temporary, const std::vector<Rule>& roots, const Caller& caller,
                  const Files& files) {
  const auto needs_it = [&](const Rule& root) {
    const std::string path = resolve(files, root.path).path;
    return is_within(parent_of(path), temporary) ||
           (is_within(temporary, path) && files.may_write(temporary) == Permission::granted);
  };
  return files.is_callers(temporary) || is_within(caller.directory, temporary) || std::ranges::any_of(roots, needs_it);
}

bool should_provide(const std::string& temporary, const Caller& caller, const Files& files) {
  if (chosen_by(caller).value_or(temporary) != temporary) return false;
  const Resolved place = resolve(files, temporary);
  return place.kind == Kind::absent && !place.stopped_short && !place.ends_in_link &&
         files.may_write(std::string(parent_of(place.path))) == Permission::granted;
}

}  // namespace

void allow_writes_and_temporary_files(std::vector<Rule> roots, std::span<const Rule> scratch, const Caller& caller,
                                      const Files& files, RuleResolver& rules) {
  const Rule temporary{std::string(default_temporary_directory), "the temporary directory"};
  const auto holds_it = [&](const Rule& rule) {
    return rule.path != "/" && is_within(temporary.path, resolve(files, rule.path).whole);
  };
  if (std::ranges::any_of(scratch, holds_it)) return rules.allow_write(roots);
  const bool exists = files.kind(temporary.path) == Kind::directory;
  const bool is_shared = exists && should_share(temporary.path, roots, caller, files);
  if (is_shared) roots.push_back(temporary);
  rules.allow_write(roots);
  if (exists ? !is_shared : should_provide(temporary.path, caller, files)) rules.allow_temporary(temporary);
}

std::string temporary_directory(const Caller& caller, const Files& files, const FilePlan& plan) {
  if (const auto chosen = chosen_by(caller)) return std::string(*chosen);
  if (plan.rules.access(resolve(files, "/tmp").path) == Access::scratch) return "/tmp";
  const Resolved usual = resolve(files, default_temporary_directory);
  const Access access = plan.rules.access(usual.path);
  const bool is_usable = access == Access::scratch || (usual.kind == Kind::directory && access == Access::writable);
  return std::string(is_usable ? default_temporary_directory : "/dev/shm");
}

}  // namespace srt::launcher
