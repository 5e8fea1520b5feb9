#include "launcher/plan/scratch.hpp"

#include "launcher/plan/entries.hpp"

namespace srt::launcher {
namespace {

// Empty if there is none.
std::string obstacle_to(const Resolved& place, const PathRules& rules) {
  if (place.whole == "/" || is_in_dev_or_proc(place.whole) || is_within(place.whole, "/sys"))
    return "it cannot be /, or lie in /dev, /proc or /sys";
  if (rules.has_link_in_writable_tree(place)) return "it passes through a link in a writable tree";
  if (!place.exists() && place.kind != Kind::absent) return fmt::format("{} cannot be entered", place.path);
  if (place.stopped_short && rules.is_in_writable_tree(place.path))
    return fmt::format("{} would have to be made on the host", place.path);
  return "";
}

}  // namespace

Result<std::vector<Rule>> scratch_rules(const FilesystemSettings& lists, std::span<const Rule> writable_roots,
                                        const Caller& caller, const Files& files) {
  std::vector<Rule> rules;
  for (const PathEntry& entry : lists.scratch) {
    auto readings = read_entry({.text = entry.text, .literal = true}, Effect::allow, caller, files);
    if (!readings) return failure_of(readings);
    const std::string real = resolve(files, *readings->path).whole;
    // Whoever works in /tmp does not expect one of our profiles to throw the work away.
    const auto is_the_same = [&](const Rule& root) { return resolve(files, root.path).whole == real; };
    if (!entry.is_shipped() || std::ranges::none_of(writable_roots, is_the_same))
      rules.push_back({std::move(*readings->path), entry_origin("scratch", entry)});
  }
  return rules;
}

bool lies_in_scratch(std::string_view path, std::span<const Rule> scratch, std::span<const Rule> writable_roots,
                     const Files& files) {
  const auto nearest = [&](std::span<const Rule> rules) {
    std::size_t longest = 0;
    for (const Rule& rule : rules) {
      const std::string real = resolve(files, rule.path).whole;
      if (is_within(path, real)) longest = std::max(longest, real.size());
    }
    return longest;
  };
  return nearest(scratch) >= std::max<std::size_t>(nearest(writable_roots), 1);
}

void add_scratch(std::span<const Rule> scratch, const Files& files, RuleResolver& rules,
                 std::vector<std::string>& warnings) {
  for (const Rule& rule : scratch) {
    const std::string obstacle = obstacle_to(resolve(files, rule.path), rules.rules());
    if (obstacle.empty()) {
      rules.allow_scratch(rule);
    } else {
      warnings.push_back(fmt::format("{} has no effect: {}", rule.origin, obstacle));
    }
  }
}

Result<> check_is_kept(std::string_view origin, const std::string& directory, const PathRules& rules) {
  const Standing standing = rules.standing_of(directory);
  if (standing.access != Access::scratch || has_any(standing.above, Purpose::temporary)) return {};
  return fail(
      "{}: what is made there would be lost with {}; allow a directory that exists, or list it in filesystem.create",
      origin, standing.origin);
}

}  // namespace srt::launcher
