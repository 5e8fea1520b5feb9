#include "launcher/rules/resolver.hpp"

#include <algorithm>
#include <climits>

#include "base/format.hpp"

namespace srt::launcher {

RuleResolver::RuleResolver(const Files& files, Enforcer enforcer, IsOwn is_own)
    : files_(files), enforcer_(enforcer), is_own_(std::move(is_own)) {}

PathRules RuleResolver::resolve_again(const RuleBook& book, std::span<const Match> matches, const Files& files,
                                      IsOwn is_own) {
  RuleResolver resolver(files, Enforcer::broker, std::move(is_own));
  resolver.resolution_.rules = book.grants;
  for (const Denial& denial : book.denials) resolver.resolve_denial(denial);
  if (book.protection) resolver.protect(*book.protection);
  resolver.resolve_protection();
  for (const Match& match : book.linked) resolver.apply(match);
  for (const Match& match : matches) resolver.apply(match);
  return std::move(resolver.resolution_.rules);
}

// Grants

void RuleResolver::allow_write(const std::vector<Rule>& rules) {
  std::vector<std::pair<Resolved, std::string_view>> roots;
  PathSet claimed;
  for (const auto& [path, origin] : rules) {
    Resolved root = resolve(files_, path);
    const bool may_come = enforcer_ == Enforcer::broker && root.kind == Kind::absent;
    if ((!root.exists() && !may_come) || root.ends_in_link || is_in_dev_or_proc(root.whole)) continue;
    claimed.insert(root.whole);
    roots.emplace_back(std::move(root), origin);
  }
  for (const auto& [root, origin] : roots) {
    if (std::ranges::any_of(root.links, [&](const Link& link) { return covers(claimed, link.path); })) continue;
    grant(root.whole, Purpose::allow_write, origin);
    // A file is saved by putting another in its place, which a mount on it would prevent.
    const bool may_be_replaced = enforcer_ == Enforcer::broker && root.kind != Kind::directory;
    if (may_be_replaced) grant(parent_of(root.whole), Purpose::late_grant, origin);
    for (const Link& link : root.links) resolution_.needed_links.emplace(link.path, link.target);
  }
}

void RuleResolver::allow_write_pattern(const Rule& start, std::string pattern) {
  const Resolved directory = resolve(files_, start.path);
  const bool may_be_directory = directory.kind == Kind::directory || directory.kind == Kind::absent;
  if (!may_be_directory || passes_writable_link(directory) || is_in_dev_or_proc(directory.whole)) return;
  if (enforcer_ == Enforcer::broker) {
    grant(directory.whole, Purpose::late_grant, start.origin);
    for (const Link& link : directory.links) resolution_.needed_links.emplace(link.path, link.target);
    return grant_pattern({directory.whole, std::move(pattern), Purpose::allow_write, start.origin});
  }
  Search search(files_);
  search.add(directory.whole, pattern, Purpose::allow_write, start.origin);
  std::vector<Rule> roots;
  for (Match& match : std::move(search).run()) roots.push_back({std::move(match.path), std::move(match.origin)});
  allow_write(roots);
}

void RuleResolver::allow_scratch(const Rule& rule) {
  const Resolved resolved = resolve(files_, rule.path);
  // Its name would otherwise come to mean the host's files.
  if (rules().is_in_writable_tree(parent_of(resolved.whole))) grant(resolved.whole, Purpose::passage, rule.origin);
  grant(resolved.whole, Purpose::allow_write, rule.origin);
  grant(resolved.whole, Purpose::scratch, rule.origin);
  for (const Link& link : resolved.links) resolution_.needed_links.emplace(link.path, link.target);
}

void RuleResolver::allow_temporary(const Rule& rule) {
  const std::string directory = resolve(files_, rule.path).path;
  for (const Purpose purpose : {Purpose::allow_write, Purpose::scratch, Purpose::temporary})
    grant(directory, purpose, rule.origin);
}

void RuleResolver::take_from_host(const Rule& rule) { grant(rule.path, Purpose::from_host, rule.origin); }

void RuleResolver::add_link(std::string path, std::string target) {
  resolution_.added_links.emplace(std::move(path), std::move(target));
}

void RuleResolver::allow_read(const Rule& rule) {
  const Resolved resolved = resolve(files_, rule.path);
  if (!resolved.exists() || passes_writable_link(resolved)) return;
  for (const Link& link : resolved.links) resolution_.needed_links.emplace(link.path, link.target);
  if (!resolved.ends_in_link) grant(resolved.path, Purpose::allow_read, rule.origin);
}

void RuleResolver::allow_read_pattern(const Rule& start, std::string pattern) {
  const Resolved directory = resolve(files_, start.path);
  if (directory.kind != Kind::directory || passes_writable_link(directory)) return;
  grant_pattern({directory.path, std::move(pattern), Purpose::allow_read, start.origin});
}

void RuleResolver::grant(std::string_view path, Purpose purpose, std::string_view origin) {
  if (!is_in_dev_or_proc(path)) book_.grants.add(path, purpose, origin);
  add(path, purpose, origin);
}

void RuleResolver::grant_pattern(PathRules::Pattern pattern) {
  book_.grants.add(pattern);
  resolution_.rules.add(std::move(pattern));
}

// Denials

void RuleResolver::deny(Denial denial) {
  resolve_denial(denial);
  // For the broker and init, which resolve it again, /dev/fd/7 would be one of their own files.
  if (is_in_dev_or_proc(denial.rule.path)) denial.rule.path = resolve(files_, denial.rule.path).whole;
  book_.denials.push_back(std::move(denial));
}

void RuleResolver::deny_write(Rule rule, IfAbsent if_absent) {
  deny({.purpose = Purpose::deny_write, .rule = std::move(rule), .if_absent = if_absent});
}

void RuleResolver::conceal(Rule rule) {
  resolution_.masks.erase(resolve(files_, rule.path).whole);
  deny({Purpose::conceal, std::move(rule)});
}

void RuleResolver::mask(Rule rule, std::string content) {
  resolution_.masks[resolve(files_, rule.path).whole] = std::move(content);
  deny({Purpose::conceal, std::move(rule)});
}

void RuleResolver::resolve_denial(const Denial& denial) {
  const auto& [purpose, rule, pattern, if_absent] = denial;
  const Resolved resolved = resolve(files_, rule.path);
  if (!pattern.empty() && resolved.kind != Kind::unknown && !is_in_dev_or_proc(resolved.path)) {
    hold_way_to(resolved, Purpose::way, rule.origin);
    add(resolved.whole, Purpose::way, rule.origin);
    return resolution_.rules.add({resolved.whole, pattern, purpose, rule.origin});
  }
  if (purpose == Purpose::deny_write) return deny_changes(resolved, purpose, rule.origin, if_absent);
  hide(resolved, purpose, rule);
  if (resolved.kind == Kind::unknown) return;
  add(resolved.whole, Purpose::named, rule.origin);
  for (const Link& link : resolved.links) add(link.onward, Purpose::named, rule.origin);
}

void RuleResolver::apply(const Match& match) {
  const Resolved resolved = resolve(files_, match.path);
  const bool hides_more =
      has_any(read_denies, match.purpose) && (resolved.ends_in_link || rules().access(match.path) != Access::hidden);
  if (hides_more || match.purpose == Purpose::passage) book_.linked.push_back(match);
  switch (match.purpose) {
    case Purpose::allow_read: return allow_read({match.path, match.origin});
    case Purpose::deny_read:
    case Purpose::conceal: return hide(resolved, match.purpose, {match.path, match.origin});
    case Purpose::deny_write: return deny_changes(resolved, match.purpose, match.origin, IfAbsent::stand_in_for_file);
    case Purpose::protected_name:
      // The broker knows these by their names, and needs only to be told where a link leads.
      if (enforcer_ == Enforcer::broker && (!resolved.ends_in_link || is_own_(match.path))) return;
      return protect_name(match.path, Purpose::deny_write, IfAbsent::stand_in_for_file);
    case Purpose::repository:
      if (!repositories_ || is_own_(match.path)) return;
      if (resolved.kind == Kind::file && enforcer_ == Enforcer::mounts) {
        protect_name(match.path, Purpose::deny_write, IfAbsent::nothing);
      }
      if (resolved.kind != Kind::absent) repositories_->follow(match.path);
      return protect_git_paths();
    default: return hold_way_to(resolved, Purpose::passage, "the way to a denied path");
  }
}

// What cannot be examined is hidden with the last directory that can.
void RuleResolver::hide(const Resolved& resolved, Purpose purpose, const Rule& rule) {
  const bool is_unknown = resolved.kind == Kind::unknown;
  if (is_in_dev_or_proc(resolved.path) || (is_unknown && resolved.path == "/")) {
    if (!resolved.exists() && !is_unknown) return;
    resolution_.warnings.push_back(
        fmt::format("the read deny on {} is not enforced: {}", rule.path,
                    resolved.path == "/" ? "it cannot be examined" : "it is in /dev or /proc"));
    return;
  }
  hold_way_to(resolved, purpose, rule.origin);
  if (resolved.kind != Kind::link) add(is_unknown ? resolved.path : resolved.whole, purpose, rule.origin);
  if (resolved.exists() || is_unknown) resolution_.pinned.insert(resolved.path);
}

void RuleResolver::deny_changes(const Resolved& resolved, Purpose purpose, std::string_view origin,
                                IfAbsent if_absent) {
  const bool is_left_out = if_absent == IfAbsent::nothing && resolved.kind == Kind::absent && !resolved.ends_in_link;
  if (enforcer_ == Enforcer::mounts && is_left_out) return;
  hold_way_to(resolved, purpose, origin);
  if (enforcer_ == Enforcer::mounts) return deny_by_mount(resolved, origin, if_absent);
  if (resolved.kind != Kind::link) add(resolved.whole, purpose, origin);
}

void RuleResolver::deny_by_mount(const Resolved& resolved, std::string_view origin, IfAbsent if_absent) {
  const bool will_exist = if_absent == IfAbsent::made_by_launcher && !resolved.stopped_short;
  const bool is_absent = resolved.kind == Kind::absent && !will_exist;
  const std::string parent(parent_of(resolved.path));
  // This is enough where a file or a loop of links blocks the way, or a link leads into /dev.
  resolution_.pinned.insert(is_absent ? parent : resolved.path);
  if (resolved.exists() || resolved.kind == Kind::unknown || will_exist)
    add(resolved.path, Purpose::deny_write, origin);
  if (!is_absent || is_in_dev_or_proc(resolved.path) || name_of(resolved.path).size() > NAME_MAX) return;
  switch (files_.may_write(parent)) {
    case Permission::granted:
      add(resolved.path, Purpose::deny_write, origin);
      resolution_.absent.emplace(resolved.path,
                                 resolved.stopped_short || if_absent == IfAbsent::stand_in_for_directory);
      break;
    case Permission::after_chmod: add(parent, Purpose::deny_write, origin); break;  // It has no room for a stand-in.
    case Permission::refused: break;
  }
}

void RuleResolver::hold_way_to(const Resolved& resolved, Purpose purpose, std::string_view origin) {
  for (const std::string& directory : resolved.climbed) add(directory, Purpose::passage, origin);
  for (const auto& [path, target, onward] : resolved.links) {
    if (is_in_dev_or_proc(path)) continue;
    add(path, Purpose::passage, origin);
    resolution_.held_links.emplace(path, target);
    if (purpose == Purpose::passage) continue;
    add(onward, purpose, origin);
    add(onward, Purpose::alias, origin);
  }
}

void RuleResolver::add(std::string_view path, Purpose purpose, std::string_view origin) {
  if (!is_in_dev_or_proc(path)) resolution_.rules.add(path, purpose, origin);
}

bool RuleResolver::is_replaceable(const Resolved& resolved) const {
  const auto can_move = [&](std::string_view path) {
    while (path != "/" && !is_in_dev_or_proc(path)) {
      path = parent_of(path);
      if (rules().access(path) == Access::writable && files_.may_write(std::string(path)) != Permission::refused)
        return true;
    }
    return false;
  };
  return can_move(resolved.path) || std::ranges::any_of(resolved.links, can_move, &Link::path) ||
         std::ranges::any_of(resolved.climbed, can_move);
}

bool RuleResolver::passes_writable_link(const Resolved& resolved) const {
  return std::ranges::any_of(resolved.links, [&](const Link& link) {
    return has_any(rules().standing_of(link.path).above, Purpose::allow_write) &&
           files_.may_write(std::string(parent_of(link.path))) != Permission::refused;
  });
}

std::vector<Match> survey(const PathRules& rules, const std::optional<Protection>& protection, Purposes wanted,
                          const Files& files) {
  Search search(files);
  for (const auto& [directory, text, purpose, origin] : rules.patterns()) {
    if (has_any(wanted, purpose)) search.add(directory, text, purpose, origin);
  }
  if (protection && has_any(wanted, Purpose::protected_name)) {
    for (const std::string& top : protection->directories) {
      const Standing standing = rules.standing_of(top);
      const bool may_write_there = has_any(standing.above | standing.below | standing.pending, Purpose::allow_write);
      if (may_write_there) seek_protected_names(*protection, top, search);
    }
  }
  return std::move(search).run();
}

}  // namespace srt::launcher
