#include "launcher/rules/search.hpp"

#include <utility>

namespace srt::launcher {
namespace {

constexpr Purposes mandatory = tags(Purpose::protected_name, Purpose::repository);

}  // namespace

void Search::add(const std::string& directory, std::string_view pattern, Purpose purpose, std::string_view origin) {
  origins_.emplace_back(origin);
  const auto letter_case = (tags(purpose) & mandatory) != 0 ? GlobSet::Case::any : GlobSet::Case::exact;
  starts_[directory].push_back(patterns_.add(pattern, tags(purpose), letter_case));
}

std::vector<Match> Search::run() && {
  while (!starts_.empty()) {
    const std::string top = starts_.begin()->first;
    queue_.push_back({top, GlobSet::dead, top});
    while (!queue_.empty()) {
      Visit visit = std::move(queue_.back());
      queue_.pop_back();
      scan(std::move(visit));
    }
  }
  for (const Purpose purpose : {Purpose::deny_read, Purpose::deny_write, Purpose::conceal}) record_passages(purpose);
  return std::move(matches_);
}

std::vector<Search::Visit> Search::take_starts() {
  std::vector<Visit> visits;
  for (const auto& [directory, states] : std::exchange(starts_, {}))
    visits.push_back({directory, patterns_.any_of(states), directory});
  return visits;
}

Search::Findings Search::step(const Visit& visit) {
  scan(visit);
  jumps_.clear();
  passages_.clear();
  return {std::exchange(matches_, {}), std::exchange(queue_, {})};
}

void Search::scan(Visit visit) {
  if (is_within(visit.directory, visit.top)) {  // Elsewhere, other links lead back up.
    if (const auto start = starts_.extract(visit.directory)) {
      visit.state = patterns_.either(visit.state, patterns_.any_of(start.mapped()));
    }
  }
  if (is_in_dev_or_proc(visit.directory)) return;
  climb(visit);
  const auto entries = files_.list(visit.directory);
  if (!entries) {
    give_up_on(visit);
    return;
  }
  for (const auto& [name, kind] : *entries) {
    const GlobSet::State state = patterns_.after(visit.state, name);
    if (const auto matched = patterns_.matched(state)) record(join(visit.directory, name), state, matched);
    if (kind == Kind::file) continue;
    GlobSet::State inside = patterns_.after(state, "/");
    // Packages ship such names, and guarding them would keep a package manager from replacing the package.
    if (name == "node_modules") inside = patterns_.only(inside, ~mandatory);
    if (inside == GlobSet::dead) continue;
    if (kind == Kind::link) {
      follow(join(visit.directory, name), patterns_.only(inside, listed_denies), visit.top);
    } else {
      queue_.push_back({join(visit.directory, name), inside, visit.top});
    }
  }
}

// A deny on what cannot be examined falls on its parent. That is right if the parent is closed, since the command could
// open it up, but nothing can be planted in a dead mount.
void Search::give_up_on(const Visit& visit) {
  const bool is_dead = files_.kind(visit.directory) == Kind::unknown &&
                       files_.kind(join(parent_of(visit.directory), ".")) != Kind::unknown;
  const Purposes denies = is_dead ? listed_denies : listed_denies | tags(Purpose::protected_name);
  record(visit.directory, visit.state, patterns_.pending(visit.state) & denies);
}

void Search::follow(const std::string& link, GlobSet::State state, const std::string& top) {
  if (state == GlobSet::dead) return;
  const Resolved target = resolve(files_, link);
  const bool leads_back_up = is_within(link, target.path) || is_within(top, target.path);
  if (target.kind == Kind::absent || target.kind == Kind::file || target.kind == Kind::link || leads_back_up) return;
  jump(link, {target.path, state, top});
}

// Serves the patterns that continue with `..`.
void Search::climb(const Visit& visit) {
  const GlobSet::State state = patterns_.after(visit.state, GlobSet::up);
  if (state == GlobSet::dead) return;
  const std::string parent(parent_of(visit.directory));
  record(parent, state, patterns_.matched(state));
  passages_.push_back({visit.directory, parent, patterns_.matched(state)});
  if (const auto inside = patterns_.after(state, "/"); inside != GlobSet::dead)
    jump(visit.directory, {parent, inside, visit.top});
}

// Only a move other than down can make the walk go round in circles.
void Search::jump(const std::string& from, const Visit& visit) {
  passages_.push_back({from, visit.directory, patterns_.pending(visit.state)});
  if (jumps_.insert(visit).second) queue_.push_back(visit);
}

// Only those that led to a match: `**` passes every link, and a package manager has to replace its own.
void Search::record_passages(Purpose purpose) {
  if (passages_.empty()) return;
  PathSet reached;
  for (const Match& match : matches_) {
    if (match.purpose == purpose) reached.insert(match.path);
  }
  std::vector<Passage> unused = passages_;
  const auto record_if_used = [&](const Passage& passage) {
    const auto next = reached.lower_bound(passage.to);
    if ((passage.purposes & tags(purpose)) == 0 || next == reached.end() || !is_within(*next, passage.to)) return false;
    reached.insert(passage.from);
    matches_.push_back({passage.from, Purpose::passage});
    return true;
  };
  while (std::erase_if(unused, record_if_used) > 0) continue;
}

void Search::record(const std::string& path, GlobSet::State state, Purposes purposes) {
  for (; purposes != 0; purposes &= purposes - 1) {
    const Purposes lowest = purposes & -purposes;
    matches_.push_back({path, static_cast<Purpose>(lowest), origins_[patterns_.pattern_with(state, lowest)]});
  }
}

}  // namespace srt::launcher
