#include "launcher/plan/rules.hpp"

#include <algorithm>
#include <climits>

#include "launcher/plan/stand_in_shape.hpp"

namespace srt::launcher {

void Rules::allow_write(const std::vector<Rule>& rules) {
  std::vector<std::pair<Resolved, std::string>> roots;
  PathSet claimed;
  for (const auto& [path, origin] : rules) {
    Resolved root = resolve(files_, path);
    if (!root.exists() || root.ends_in_link || is_in_dev_or_proc(root.path)) continue;
    claimed.insert(root.path);
    roots.emplace_back(std::move(root), origin);
  }
  for (const auto& [root, origin] : roots) {
    if (std::ranges::any_of(root.links, [&](const Link& link) { return covers(claimed, link.path); })) continue;
    add(allow_write_, root, origin);
    for (const Link& link : root.links) needed_links_.emplace(link.path, link.target);
  }
}

void Rules::allow_scratch(const Rule& rule) {
  const Resolved directory{.path = resolve(files_, rule.path).path};
  add(allow_write_, directory, rule.origin);
  add(scratch_, directory, rule.origin);
}

void Rules::allow_read(const Rule& rule) {
  const Resolved resolved = resolve(files_, rule.path);
  if (!resolved.exists() || passes_writable_link(resolved)) return;
  for (const Link& link : resolved.links) needed_links_.emplace(link.path, link.target);
  if (!resolved.ends_in_link) add(allow_read_, resolved, rule.origin);
}

void Rules::allow_read_unless_named(const Rule& rule) {
  if (!deny_read_.contains(rule.path)) allow_read(rule);
}

void Rules::deny_read(const Rule& rule) {
  const Resolved resolved = resolve(files_, rule.path);
  if (!resolved.exists() && resolved.kind != Kind::unknown) return;
  if (is_in_dev_or_proc(resolved.path) || (resolved.kind == Kind::unknown && resolved.path == "/")) {
    warnings_.push_back(fmt::format("the read deny on {} is not enforced: {}", rule.path,
                                    resolved.path == "/" ? "it cannot be examined" : "it is in /dev or /proc"));
    return;
  }
  add(deny_read_, resolved, rule.origin);
  hold(resolved);
}

void Rules::conceal(const Rule& rule) {
  deny_read(rule);
  const Resolved resolved = resolve(files_, rule.path);
  const bool is_there = resolved.exists() || resolved.kind == Kind::unknown;
  if (is_there && deny_read_.contains(resolved.path)) concealed_[resolved.path].reset();
}

void Rules::mask(const Rule& rule, std::string content) {
  deny_read(rule);
  concealed_[resolve(files_, rule.path).path] = std::move(content);
}

void Rules::deny_write(const Rule& rule) { deny_write(resolve(files_, rule.path), rule.origin); }

void Rules::deny_write_if_present(const Rule& rule) {
  const Resolved resolved = resolve(files_, rule.path);
  if (resolved.kind != Kind::absent || resolved.ends_in_link) deny_write(resolved, rule.origin);
}

void Rules::deny_write_of_own_file(const Rule& rule) {
  Resolved resolved = resolve(files_, rule.path);
  if (resolved.kind == Kind::absent && !resolved.stopped_short) resolved.kind = Kind::file;
  deny_write(resolved, rule.origin);
}

void Rules::deny_write(const Resolved& resolved, const std::string& origin) {
  hold(resolved);  // This is enough where a file or a loop of links blocks the way, or a link leads into /dev.
  if (is_in_dev_or_proc(resolved.path)) return;
  if (resolved.kind == Kind::absent) {
    deny_creation(resolved, origin);
  } else if (resolved.exists() || resolved.kind == Kind::unknown) {
    add(deny_write_, resolved, origin);
  }
}

void Rules::deny_creation(const Resolved& resolved, const std::string& origin) {
  if (name_of(resolved.path).size() > NAME_MAX) return;  // Nothing can have such a name.
  const std::string parent(parent_of(resolved.path));
  switch (files_.may_write(parent)) {
    case Permission::granted:
      add(deny_write_, resolved, origin);
      absent_.emplace(resolved.path, shape_for_absent(resolved, home_));
      break;
    case Permission::after_chmod: add(deny_write_, {.path = parent}, origin); break;  // It has no room for a stand-in.
    case Permission::refused: break;
  }
}

void Rules::add(List& list, const Resolved& resolved, const std::string& origin) {
  if (is_in_dev_or_proc(resolved.path)) return;
  list.emplace(resolved.path, origin);
  is_directory_.emplace(resolved.path, resolved.kind == Kind::directory || resolved.kind == Kind::unknown);
}

void Rules::hold(const Resolved& resolved) {
  held_.emplace(resolved.kind == Kind::absent ? parent_of(resolved.path) : std::string_view(resolved.path));
  hold_way_to(resolved);
}

void Rules::hold_way_to(const Resolved& resolved) {
  held_.insert(resolved.climbed.begin(), resolved.climbed.end());
  for (const auto& [path, target] : resolved.links) {
    held_.insert(path);
    if (!is_in_dev_or_proc(path)) held_links_.emplace(path, target);
  }
}

bool Rules::is_replaceable(const Resolved& resolved) const {
  const auto can_move = [&](std::string_view path) {
    while (path != "/" && !is_in_dev_or_proc(path)) {
      path = parent_of(path);
      if (access(path) == Access::writable && files_.may_write(std::string(path)) != Permission::refused) return true;
    }
    return false;
  };
  return can_move(resolved.path) || std::ranges::any_of(resolved.links, can_move, &Link::path) ||
         std::ranges::any_of(resolved.climbed, can_move);
}

bool Rules::passes_writable_link(const Resolved& resolved) const {
  return std::ranges::any_of(resolved.links, [&](const Link& link) {
    return covers(allow_write_, link.path) &&
           files_.may_write(std::string(parent_of(link.path))) != Permission::refused;
  });
}

bool Rules::hides_all_of(std::string_view real_path) const {
  const auto shows_part = [&](const auto& known) {
    return is_within(known.first, real_path) && !is_hidden(known.first);
  };
  return is_hidden(real_path) && std::ranges::none_of(is_directory_, shows_part);
}

bool Rules::grants_writing_in(std::string_view real_directory) const {
  return std::ranges::any_of(allow_write_, [&](const auto& root) {
    return overlap(root.first, real_directory) && !scratch_.contains(root.first);
  });
}

// The most specific entry decides.
bool Rules::is_hidden(std::string_view path) const {
  if (covers(concealed_, path)) return true;
  for (;; path = parent_of(path)) {
    if (allow_read_.contains(path)) return false;
    if (deny_read_.contains(path)) return true;
    if (allow_write_.contains(path) || path == "/") return false;
  }
}

Access Rules::access(std::string_view real_path) const {
  if (is_hidden(real_path)) return Access::hidden;
  const auto root = find_cover(allow_write_, real_path);
  if (root == allow_write_.end() || covers(deny_write_, real_path)) return Access::read_only;
  if (!scratch_.contains(root->first)) return Access::writable;
  return root->first == real_path ? Access::scratch : Access::read_only;  // A region below it shows the host's files.
}

std::string Rules::origin_of(std::string_view path, Access access) const {
  if (access == Access::hidden) return find_cover(deny_read_, path)->second;
  if (access != Access::read_only) return find_cover(allow_write_, path)->second;
  if (covers(allow_write_, path) && covers(deny_write_, path)) return find_cover(deny_write_, path)->second;
  return covers(allow_read_, path) ? find_cover(allow_read_, path)->second : "the default";
}

FilePlan Rules::plan() const {
  FilePlan plan{.home = home_};
  std::vector<Region> enclosing;
  for (const auto& [path, is_directory] : is_directory_) {
    while (!enclosing.empty() && !is_within(path, enclosing.back().path)) enclosing.pop_back();
    Region region{path, access(path), is_directory};
    if (concealed_.contains(path) && !covers(concealed_, parent_of(path))) region.mask = concealed_.at(path);
    if (!enclosing.empty() && enclosing.back().access == region.access && !region.mask) continue;
    if (const auto absent = absent_.find(path); absent != absent_.end()) {
      if (enclosing.back().access != Access::writable) continue;
      plan.stand_ins.push_back({path, absent->second});
    } else if (region.access == Access::scratch && enclosing.back().access != Access::hidden) {
      plan.stand_ins.push_back({path, StandIn::Shape::directory});  // What is there may be another user's stand-in.
    }
    region.origin = origin_of(path, region.access);
    enclosing.push_back(region);
    plan.regions.push_back(region);
  }
  plan.pins = pins(plan);
  for (const auto& [path, target] : held_links_) plan.held_links.push_back({path, target});
  for (const auto& [path, target] : needed_links_) {
    if (!is_in_dev_or_proc(path) && is_hidden(path) && !covers(concealed_, path)) plan.links.push_back({path, target});
  }
  return plan;
}

std::vector<std::string> Rules::pins(const FilePlan& plan) const {
  PathSet pins;
  for (const std::string& held : held_) {
    for (std::string_view path = held; path != "/" && !is_in_dev_or_proc(path); path = parent_of(path)) {
      const Region& region = plan.region_of(path);
      if (region.access == Access::writable && region.path != path) pins.emplace(path);  // A region's top cannot move.
    }
  }
  return {pins.begin(), pins.end()};
}

}  // namespace srt::launcher
