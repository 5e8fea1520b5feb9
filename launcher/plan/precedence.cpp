#include "launcher/plan/precedence.hpp"

#include <map>

#include "launcher/plan/entries.hpp"

namespace srt::launcher {
namespace {

// Where an entry is, or where its pattern starts.
struct Reach {
  std::string path;
  std::string pattern;

  // For a pattern: whether the path is a match, or lies below one.
  [[nodiscard]] bool covers(std::string_view other) const {
    PathRules alone;
    alone.add({path, pattern, Purpose::deny_read, ""});
    return alone.access(other) == Access::hidden;
  }
};

Result<Reach> reach_of(const PathEntry& entry, Effect effect, const Caller& caller, const Files& files) {
  auto readings = read_entry(entry, effect, caller, files);
  if (!readings) return failure_of(readings);
  if (readings->path) return Reach{resolve(files, *readings->path).whole};
  return Reach{resolve(files, readings->patterns.back().directory).whole, readings->patterns.back().text};
}

struct Allow {
  const PathEntry* entry;
  Reach reach;
  bool is_for_writing;

  [[nodiscard]] bool may_reopen(const Reach& deny) const {
    if (!deny.pattern.empty() && is_for_writing)  // Only below a match is it the more specific of the two.
      return deny.covers(reach.pattern.empty() ? parent_of(reach.path) : reach.path);
    return reach.pattern.empty() ? is_within(reach.path, deny.path) : overlap(reach.path, deny.path);
  }
};

std::string origin_of(const Allow& allow) {
  return entry_origin(allow.is_for_writing ? "allowWrite" : "allowRead", *allow.entry);
}

// A pattern that matches a denied path by name was probably meant for it.
void warn_of_denied_matches(const Allow& allow, const PathRules& closed, std::vector<std::string>& warnings) {
  if (allow.reach.pattern.empty()) return;
  for (const auto& [path, entry] : closed.entries()) {
    if (!has_any(entry.here, Purpose::deny_read) || !is_within(path, allow.reach.path)) continue;
    if (!allow.reach.covers(path) || allow.reach.covers(parent_of(path))) continue;
    warnings.push_back(fmt::format("{} has no effect on {}: {} comes from elsewhere, and wins", origin_of(allow), path,
                                   closed.standing_of(path).origin));
    return;
  }
}

Result<std::vector<Allow>> allows_in(const FilesystemSettings& lists, const Caller& caller, const Files& files) {
  std::vector<Allow> allows;
  for (const auto* list : {&lists.allow_read, &lists.allow_write}) {
    for (const PathEntry& entry : *list) {
      auto reach = reach_of(entry, Effect::allow, caller, files);
      if (!reach) return failure_of(reach);
      allows.push_back({&entry, std::move(*reach), list == &lists.allow_write});
    }
  }
  return allows;
}

void add_to(PathRules& rules, const Reach& reach, Purpose purpose, const std::string& origin) {
  reach.pattern.empty() ? rules.add(reach.path, purpose, origin)
                        : rules.add({reach.path, reach.pattern, purpose, origin});
}

// The deny among one profile's rules that this would reopen, if there is one.
std::optional<std::string> reopened_by(const Allow& allow, const PathRules& rules) {
  const Standing standing = rules.standing_of(allow.reach.path);
  if (standing.access == Access::hidden) return std::string(standing.origin);
  const bool may_reach_one =
      !allow.reach.pattern.empty() && has_any(standing.below | standing.pending, Purpose::deny_read);
  return may_reach_one ? std::optional<std::string>("a denyRead that it could match") : std::nullopt;
}

}  // namespace

PathRules rules_as_listed(const RankedLists& ranked, const CredentialSettings& credentials, const Caller& caller,
                          const Files& files) {
  PathRules rules;
  const auto add = [&](const PathEntry& entry, Purpose purpose) {
    const Effect effect = has_any(listed_denies, purpose) ? Effect::deny : Effect::allow;
    if (const auto reach = reach_of(entry, effect, caller, files)) add_to(rules, *reach, purpose, entry.text);
  };
  const FilesystemSettings& lists = ranked.lists;
  for (const auto& [list, purpose] : {std::pair(&lists.deny_read, Purpose::deny_read),
                                      {&ranked.final_denies, Purpose::conceal},
                                      {&lists.allow_read, Purpose::allow_read},
                                      {&lists.allow_write, Purpose::allow_write},
                                      {&lists.deny_write, Purpose::deny_write}}) {
    for (const PathEntry& entry : *list) add(entry, purpose);
  }
  for (const CredentialEntry& file : credentials.files) add({file.name}, Purpose::conceal);
  return rules;
}

Result<RankedLists> let_denies_win(const FilesystemSettings& lists, const Caller& caller, const Files& files,
                                   std::vector<std::string>& warnings) {
  RankedLists ranked{lists};
  const auto is_from_profile = [](const PathEntry& entry) { return !entry.profile.empty(); };
  const auto has_profile = [&](const auto* list) { return std::ranges::any_of(*list, is_from_profile); };
  if (std::ranges::none_of(std::array{&lists.deny_read, &lists.allow_read, &lists.allow_write, &lists.deny_write},
                           has_profile))
    return ranked;
  auto allows = allows_in(lists, caller, files);
  if (!allows) return failure_of(allows);

  std::map<std::string, PathRules> reopened;  // By profile: its denies that have holes, and its allows.
  PathRules closed;                           // The denies that have none.
  ranked.lists.deny_read.clear();
  for (const PathEntry& deny : lists.deny_read) {
    auto reach = reach_of(deny, Effect::deny, caller, files);
    if (!reach) return failure_of(reach);
    const auto is_own_hole = [&](const Allow& allow) {
      return allow.entry->profile == deny.profile && allow.may_reopen(*reach);
    };
    const bool has_hole = std::ranges::any_of(*allows, is_own_hole);
    (has_hole ? ranked.lists.deny_read : ranked.final_denies).push_back(deny);
    add_to(has_hole ? reopened[deny.profile] : closed, *reach, Purpose::deny_read, entry_origin("denyRead", deny));
  }
  for (const Allow& allow : *allows) {
    if (const auto own = reopened.find(allow.entry->profile); own != reopened.end())
      add_to(own->second, allow.reach, allow.is_for_writing ? Purpose::allow_write : Purpose::allow_read, "");
  }

  ranked.lists.allow_read.clear();
  ranked.lists.allow_write.clear();
  for (const Allow& allow : *allows) {
    const Standing standing = closed.standing_of(allow.reach.path);
    auto winner = standing.access == Access::hidden ? std::optional<std::string>(standing.origin) : std::nullopt;
    for (const auto& [profile, rules] : reopened) {
      if (!winner && profile != allow.entry->profile) winner = reopened_by(allow, rules);
    }
    if (winner) {
      warnings.push_back(fmt::format("{} has no effect: {} comes from elsewhere, and wins", origin_of(allow), *winner));
      continue;
    }
    warn_of_denied_matches(allow, closed, warnings);
    (allow.is_for_writing ? ranked.lists.allow_write : ranked.lists.allow_read).push_back(*allow.entry);
  }
  return ranked;
}

}  // namespace srt::launcher
