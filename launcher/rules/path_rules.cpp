#include "launcher/rules/path_rules.hpp"

#include <tuple>

#include "base/text.hpp"

namespace srt::launcher {
namespace {

// Follows the rules down a path. Among those for reading the most specific decides, and a write deny always wins.
class Descent {
 public:
  void enter(Purposes here, const auto& origin_of) {
    using enum Purpose;
    const auto note = [&](std::string_view& origin, Purpose purpose) {
      if (has_any(here, purpose)) origin = origin_of(purpose);
    };
    if (has_any(here, allow_read, deny_read, allow_write)) {
      hides_host_ = (is_hidden_ || hides_host_) && has_any(here, scratch) && !has_any(here, allow_read);
      is_hidden_ = has_any(here, deny_read) && !has_any(here, allow_read);
    }
    if (has_any(here, allow_write, from_host)) grant_ = here;
    if (!has_any(standing_.above, conceal)) note(hidden_by_, has_any(here, conceal) ? conceal : deny_read);
    note(shown_by_, allow_read);
    note(granted_by_, allow_write);
    note(denied_by_, deny_write);
    standing_.here = here;
    standing_.above |= here;
  }

  [[nodiscard]] Standing standing() const {
    Standing result = standing_;
    std::tie(result.access, result.origin) = outcome();
    if (hides_host_ && result.access == Access::read_only)
      std::tie(result.access, result.origin) = std::pair(Access::hidden, hidden_by_);
    result.is_in_writable_tree = has_any(grant_, Purpose::allow_write) && !has_any(grant_, Purpose::scratch);
    return result;
  }

 private:
  [[nodiscard]] std::pair<Access, std::string_view> outcome() const {
    using enum Purpose;
    if (is_hidden_ || has_any(standing_.above, conceal)) return {Access::hidden, hidden_by_};
    if (!has_any(grant_, allow_write)) return {Access::read_only, shown_by_};
    if (has_any(standing_.above, deny_write)) return {Access::read_only, denied_by_};
    if (!has_any(grant_, scratch)) return {Access::writable, granted_by_};
    // A region below the temporary directory shows the host's files.
    if (has_any(grant_, temporary) && !has_any(standing_.here, temporary)) return {Access::read_only, shown_by_};
    return {Access::scratch, granted_by_};
  }

  Standing standing_;
  std::string_view hidden_by_, granted_by_, denied_by_;
  std::string_view shown_by_ = standing_.origin;
  bool is_hidden_ = false;
  bool hides_host_ = false;  // It is in scratch space in a hidden tree, which starts empty.
  Purposes grant_ = 0;       // Of the nearest path that says where writes go.
};

}  // namespace

void PathRules::add(std::string_view path, Purpose purpose, std::string_view origin) {
  Entry& entry = entries_[std::string(path)];
  if (has_any(entry.here, purpose)) return;
  entry.here |= tags(purpose);
  entry.origins.emplace_back(purpose, origin);
  while (path != "/") {
    path = parent_of(path);
    Purposes& below = entries_[std::string(path)].below;
    if (has_any(std::exchange(below, below | tags(purpose)), purpose)) return;
  }
}

void PathRules::add(Pattern pattern) {
  const std::string prefix = join(pattern.directory, "");
  starts_.push_back(globs_.add(pattern.text, tags(pattern.purpose), GlobSet::Case::exact, prefix));
  patterns_.push_back(std::move(pattern));
}

bool PathRules::has_link_in_writable_tree(const Resolved& resolved) const {
  return std::ranges::any_of(resolved.links, [&](const Link& link) { return is_in_writable_tree(link.path); });
}

GlobSet::State PathRules::start() const {
  if (starts_.size() > 1) starts_ = {globs_.any_of(starts_)};
  return starts_.front();
}

Standing PathRules::standing_of(std::string_view path) const {
  Descent descent;
  GlobSet::State state = start();
  auto entry = entries_.begin();
  std::size_t read = 0;
  for (std::string_view part = "/";; part = one_deeper(part, path)) {
    if (entry != entries_.end()) entry = entries_.find(part);
    state = globs_.after(state, part.substr(std::exchange(read, part.size())));
    const Purposes named = entry != entries_.end() ? entry->second.here : 0;
    const Purposes matched = part == "/" ? 0 : globs_.matched(state);
    descent.enter(named | matched, [&](Purpose purpose) -> std::string_view {
      if (has_any(named, purpose)) return entry->second.origin_of(purpose);
      return patterns_[globs_.pattern_with(state, tags(purpose))].origin;
    });
    if (part.size() == path.size()) break;
  }
  Standing standing = descent.standing();
  standing.below = entry != entries_.end() ? entry->second.below : 0;
  const GlobSet::State inside = path == "/" ? state : globs_.after(state, "/");
  standing.pending = globs_.pending(inside);
  return standing;
}

bool PathRules::hides_all_of(std::string_view path) const {
  const Standing standing = standing_of(path);
  const bool may_reopen = has_any(standing.below, Purpose::allow_read, Purpose::allow_write, Purpose::late_grant);
  return standing.access == Access::hidden && (!may_reopen || has_any(standing.above, Purpose::conceal));
}

bool PathRules::advances_pattern(std::string_view path, Purpose purpose) const {
  const auto inside = [&](std::string_view directory) {
    return globs_.only(globs_.after(start(), join(directory, "")), tags(purpose));
  };
  const GlobSet::State before = inside(parent_of(path));
  return globs_.either(before, inside(path)) != before;
}

bool PathRules::has(std::string_view path, Purpose purpose) const {
  const auto entry = entries_.find(path);
  return entry != entries_.end() && has_any(entry->second.here, purpose);
}

std::string_view PathRules::origin_of(std::string_view path, Purpose purpose) const {
  const auto entry = entries_.find(path);
  return entry != entries_.end() ? entry->second.origin_of(purpose) : "";
}

std::string_view PathRules::Entry::origin_of(Purpose purpose) const {
  const auto found = std::ranges::find(origins, purpose, &std::pair<Purpose, std::string>::first);
  return found != origins.end() ? std::string_view(found->second) : "";
}

PathRules PathRules::in_lower_case() const {
  PathRules rules;
  for (const auto& [path, entry] : entries_) {
    for (const auto& [purpose, origin] : entry.origins) rules.add(lowered(path), purpose, origin);
  }
  for (const auto& [directory, text, purpose, origin] : patterns_) {
    rules.add({lowered(directory), lowered(text), purpose, origin});
  }
  return rules;
}

}  // namespace srt::launcher
