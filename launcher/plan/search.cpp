#include "launcher/plan/search.hpp"

#include <utility>

namespace srt::launcher {
namespace {

constexpr GlobSet::Tags tag(Purpose purpose) { return std::to_underlying(purpose); }

constexpr GlobSet::Tags listed_denies = tag(Purpose::deny_read) | tag(Purpose::deny_write);
constexpr GlobSet::Tags mandatory = tag(Purpose::protected_name) | tag(Purpose::repository);

}  // namespace

void Search::add(const std::string& directory, std::string_view pattern, Purpose purpose) {
  const auto letter_case = (tag(purpose) & mandatory) != 0 ? GlobSet::Case::any : GlobSet::Case::exact;
  GlobSet::State& state = starts_[directory];
  state = patterns_.either(state, patterns_.add(pattern, tag(purpose), letter_case));
}

std::vector<Match> Search::run() && {
  while (!starts_.empty()) {
    const std::string origin = starts_.begin()->first;
    queue_.push_back({origin, GlobSet::dead});
    while (!queue_.empty()) {
      Visit visit = std::move(queue_.back());
      queue_.pop_back();
      scan(std::move(visit), origin);
    }
  }
  return std::move(matches_);
}

void Search::scan(Visit visit, std::string_view origin) {
  if (const auto start = starts_.extract(visit.directory)) visit.state = patterns_.either(visit.state, start.mapped());
  if (is_replaced(visit.directory)) return;
  const auto entries = files_.list(visit.directory);
  if (!entries) {
    record(visit.directory, patterns_.pending(visit.state) & (listed_denies | tag(Purpose::protected_name)));
    return;
  }
  for (const auto& [name, kind] : *entries) {
    const GlobSet::State state = patterns_.after(visit.state, name);
    if (const auto tags = patterns_.matched(state)) record(join(visit.directory, name), tags);
    if (kind == Kind::file) continue;
    GlobSet::State inside = patterns_.after(state, "/");
    // Packages ship such names, and guarding them would keep a package manager from replacing the package.
    if (name == "node_modules") inside = patterns_.only(inside, ~mandatory);
    if (inside == GlobSet::dead) continue;
    if (kind == Kind::link) {
      follow(join(visit.directory, name), patterns_.only(inside, listed_denies), origin);
    } else {
      queue_.push_back({join(visit.directory, name), inside});
    }
  }
}

void Search::follow(const std::string& link, GlobSet::State state, std::string_view origin) {
  if (state == GlobSet::dead) return;
  const Resolved target = resolve(files_, link);
  const bool leads_back_up = is_within(link, target.path) || is_within(origin, target.path);
  if (target.kind == Kind::absent || target.kind == Kind::file || target.kind == Kind::link || leads_back_up) return;
  if (followed_.insert({target.path, state}).second) queue_.push_back({target.path, state});
}

void Search::record(const std::string& path, GlobSet::Tags tags) {
  for (; tags != 0; tags &= tags - 1) matches_.push_back({path, static_cast<Purpose>(tags & -tags)});
}

}  // namespace srt::launcher
