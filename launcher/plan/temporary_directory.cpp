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

// An absent name can be given to the sandbox alone only in a mirror, and a mirror takes no writes.
bool can_be_mirrored(const std::string& directory, const PathRules& rules, const Files& files) {
  if (rules.is_in_writable_tree(directory)) return false;
  const auto entries = files.list(directory);
  return entries && entries->size() <= max_entries_beside_temporary;
}

bool should_provide(const std::string& temporary, const Caller& caller, const PathRules& rules, const Files& files) {
  if (chosen_by(caller).value_or(temporary) != temporary) return false;
  const Resolved place = resolve(files, temporary);
  const std::string directory(parent_of(place.path));
  return place.kind == Kind::absent && !place.stopped_short && !place.ends_in_link &&
         files.may_write(directory) == Permission::granted && can_be_mirrored(directory, rules, files);
}

Rule temporary_rule() { return {std::string(default_temporary_directory), "the temporary directory"}; }

bool lies_in(std::span<const Rule> scratch, const Files& files) {
  return std::ranges::any_of(scratch, [&](const Rule& rule) {
    return rule.path != "/" && is_within(default_temporary_directory, resolve(files, rule.path).whole);
  });
}

}  // namespace

std::optional<Rule> shared_temporary_directory(const std::vector<Rule>& roots, std::span<const Rule> scratch,
                                               const Caller& caller, const Files& files) {
  Rule temporary = temporary_rule();
  if (lies_in(scratch, files) || files.kind(temporary.path) != Kind::directory) return std::nullopt;
  return should_share(temporary.path, roots, caller, files) ? std::optional(std::move(temporary)) : std::nullopt;
}

void add_private_temporary_directory(std::span<const Rule> scratch, const Caller& caller, const Files& files,
                                     RuleResolver& rules) {
  const Rule temporary = temporary_rule();
  if (lies_in(scratch, files)) return;
  if (files.kind(temporary.path) == Kind::directory || should_provide(temporary.path, caller, rules.rules(), files))
    rules.allow_temporary(temporary);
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
