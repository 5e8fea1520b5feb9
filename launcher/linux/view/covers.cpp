#include "launcher/linux/view/covers.hpp"

#include "launcher/linux/deadline.hpp"
#include "launcher/linux/view/mount.hpp"
#include "launcher/linux/view/overlays.hpp"
#include "launcher/rules/remembered_files.hpp"

namespace srt::launcher {
namespace {

constexpr std::chrono::milliseconds time_for_patterns(1);  // Init has signals to pass on, and other changes to heed.

// Has the directory of each name watched before that is examined.
class WatchedFiles final : public RememberedFiles {
 public:
  WatchedFiles(const Files& host, DirectoryWatch& watch, PathSet& directories)
      : RememberedFiles(host), watch_(watch), directories_(directories) {}

  [[nodiscard]] Kind kind(const std::string& path) const override {
    if (is_in_dev_or_proc(path)) return Kind::absent;
    if (directories_.emplace(parent_of(path)).second) watch_.add(parent_of(path), DirectoryWatch::Concern::mounts);
    return RememberedFiles::kind(path);
  }

 private:
  DirectoryWatch& watch_;
  PathSet& directories_;
};

// If it has gone or is closed, the command cannot reach it either, and its directory will report the next change.
Result<> unless_out_of_reach(std::string_view what, const std::string& path) {
  if (is_gone(errno) || errno == EACCES) return {};
  return fail_errno("cannot {} {}", what, path);
}

// The watch goes by the host's paths, and hears no more of a directory that stays in the sandbox after a move.
std::unexpected<Error> lost_sight_of(const std::string& directory) {
  return fail("the host moved {}, in which paths are denied", directory);
}

}  // namespace

void Covers::note_islands() {
  const Purposes needs_watch = plan_.is_brokered ? read_denies : restrictions;
  for (const Region& region : plan_.regions) {
    if (plan_.is_island(region) && has_rule_below(region.path, needs_watch))
      islands_.emplace(region.path, host_.open(region.path, O_PATH | O_DIRECTORY));
  }
}

Result<> Covers::start(std::span<const ReplacedFile> replaced) {
  replaced_ = replaced;
  return cover_named();
}

Result<> Covers::update(const PathSet& changed) {
  for (const std::string& directory : watch_.take_moved()) {
    if (stays_in_overlay(directory) && has_rule_below(directory, read_denies)) return lost_sight_of(directory);
  }
  if (std::ranges::any_of(changed, [&](const std::string& path) { return on_the_way_.contains(path); })) {
    if (auto covered = cover_named(); !covered) return covered;
  }
  for (const std::string& directory : changed) {
    if (auto looked = look_into(directory, /*is_urgent=*/true); !looked) return looked;
  }
  for (const Deadline end(time_for_patterns); !queue_.empty() && !end.has_passed();) {
    const auto [directory, is_urgent] = std::move(queue_.front());
    queue_.pop_front();
    if (auto looked = look_into(directory, is_urgent); !looked) return looked;
  }
  return {};
}

Result<> Covers::cover_named() {
  on_the_way_.clear();
  const WatchedFiles files(host_, watch_, on_the_way_);
  const auto hide_where_it_leads = [&](const std::string& path, Purpose purpose) {
    const Resolved resolved = resolve(files, path);
    return resolved.exists() ? hide(resolved.path, purpose) : Result<>();
  };
  if (auto checked = check_regions(files); !checked) return checked;
  for (const Denial& denial : plan_.book.denials) {
    if (!has_any(read_denies, denial.purpose)) continue;
    if (!denial.pattern.empty()) {
      const Resolved start = resolve(files, denial.rule.path);
      if (start.kind == Kind::directory && started_.emplace(&denial, start.path).second)
        search_.add(start.path, denial.pattern, denial.purpose, denial.rule.origin);
    } else if (auto hidden = hide_where_it_leads(denial.rule.path, denial.purpose); !hidden) {
      return hidden;
    }
  }
  std::ranges::move(search_.take_starts(), std::back_inserter(starts_));  // Together, so that they share one walk.
  for (const Search::Visit& visit : starts_) add(visit, /*is_urgent=*/true);
  for (const auto& [path, purpose] : matched_links_) {
    if (auto hidden = hide_where_it_leads(path, purpose); !hidden) return hidden;
  }
  for (const ReplacedFile& file : replaced_) {
    std::ignore = resolve(files, parent_of(file.path));
    std::ignore = files.kind(file.path);
    if (auto replaced = replace(file); !replaced) return replaced;
  }
  return {};
}

Result<> Covers::check_regions(const Files& watched) const {
  for (const Region& region : plan_.regions) {
    if (!region.is_overlay() || plan_.is_made_up(parent_of(region.path))) continue;
    std::ignore = resolve(watched, region.path);
    if (!is_mount_root(AT_FDCWD, region.path))
      return fail("the host removed or replaced {}, which is scratch space", region.path);
  }
  for (const auto& [path, island] : islands_) {
    std::ignore = resolve(watched, path);
    const auto on_host = host_.status(path);
    const auto shown = island ? status_at(island.get(), "") : std::nullopt;
    if (shown && (!on_host || FileId(*on_host) != FileId(*shown)) && !is_removed(island)) return lost_sight_of(path);
  }
  return {};
}

bool Covers::has_rule_below(const std::string& directory, Purposes purposes) const {
  const Standing standing = plan_.rules.standing_of(directory);
  return ((standing.below | standing.pending) & purposes) != 0;
}

// An overlay keeps showing a directory that has once been looked up in it.
bool Covers::stays_in_overlay(const std::string& directory) const {
  const Region& region = plan_.region_of(directory);
  if (!region.is_overlay() || region.path == directory || plan_.starts_empty(region.path)) return false;
  return open_without_links(AT_FDCWD, directory, O_PATH | O_DIRECTORY) || !is_gone(errno);
}

void Covers::add(Search::Visit visit, bool is_urgent) {
  if (plan_.rules.hides_all_of(visit.directory) || is_in_dev_or_proc(visit.directory)) return;
  std::string directory = visit.directory;
  if (!visits_[directory].insert(std::move(visit)).second) return;
  queue_.emplace(is_urgent ? queue_.begin() : queue_.end(), std::move(directory), is_urgent);
}

Result<> Covers::look_into(const std::string& directory, bool is_urgent) {
  const auto known = visits_.find(directory);
  if (known == visits_.end()) return {};
  watch_.add(directory, DirectoryWatch::Concern::names);
  if (!watch_.has(directory)) {
    visits_.erase(known);
    return {};
  }
  bool has_new_link = false;
  for (const Search::Visit& visit : std::set(known->second)) {
    auto [matches, next] = search_.step(visit);
    for (Search::Visit& inner : next) add(std::move(inner), is_urgent);
    if (!matches.empty()) watch_.add(directory, DirectoryWatch::Concern::mounts);
    for (const auto& [path, purpose, origin] : matches) {
      if (host_.kind(path) == Kind::link) has_new_link |= matched_links_.emplace(path, purpose).second;
      if (auto hidden = hide(path, purpose); !hidden) return hidden;
    }
  }
  return has_new_link ? cover_named() : Result<>();
}

Result<> Covers::hide(const std::string& path, Purpose purpose) {
  if (purpose == Purpose::deny_read && has_any(plan_.rules.standing_of(path).here, Purpose::allow_read)) return {};
  if (covers(plan_.whiteouts, path)) return {};
  Fd file = open_without_links(AT_FDCWD, path, O_PATH);
  if (const Region& region = plan_.region_of(path); !file && errno == ENOENT && region.is_overlay())
    file = shadow_in_overlay(region, path, host_.kind(path) == Kind::directory);
  if (!file) return unless_out_of_reach("examine", path);
  const struct stat status = status_of(file);
  if (S_ISLNK(status.st_mode) || scaffold_.holds(status.st_dev)) return {};
  if (attach(copy_tree(scaffold_.cover_for(path, S_ISDIR(status.st_mode)), read_only_mount), file)) return {};
  return unless_out_of_reach("hide", path);
}

Result<> Covers::replace(const ReplacedFile& file) {
  const Fd shown = open_without_links(AT_FDCWD, file.path, O_PATH);
  if (!shown) return unless_out_of_reach("examine", file.path);
  const struct stat status = status_of(shown);
  if (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && scaffold_.holds(status.st_dev))) return {};
  const std::string name = fmt::format("replacement-{}", replacements_made_++);
  if (scaffold_.make_file(name, file.content) && attach(copy_tree(at(scaffold_.root(), name), read_only_mount), shown))
    return {};
  return unless_out_of_reach("cover", file.path);
}

}  // namespace srt::launcher
