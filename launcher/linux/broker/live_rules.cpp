#include "launcher/linux/broker/live_rules.hpp"

#include "base/text.hpp"
#include "launcher/rules/remembered_files.hpp"

namespace srt::launcher {
namespace {

// Unlike the clock, it does not count the time that other programs take.
std::chrono::nanoseconds processor_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::int64_t birth_of(const struct statx& file) {
  return (file.stx_mask & STATX_BTIME) != 0 ? nanoseconds_of(file.stx_btime) : 0;
}

std::string in_other_case(std::string name) {
  for (char& c : name) c = is_lower(c) ? static_cast<char>(c - 'a' + 'A') : to_lower(c);
  return name;
}

// By trying one name, which works on any file system. An empty directory is judged by the one above.
bool ignores_case(const HostFiles& files, std::string_view directory) {
  for (; directory != "/"; directory = parent_of(directory)) {
    const auto entries = files.list(std::string(directory)).value_or(std::vector<DirectoryEntry>());
    const auto has_letter = [](const DirectoryEntry& entry) { return in_other_case(entry.name) != entry.name; };
    const auto tried = std::ranges::find_if(entries, has_letter);
    if (tried == entries.end()) continue;
    const std::string twin = in_other_case(tried->name);
    return std::ranges::count(entries, twin, &DirectoryEntry::name) == 0 && files.status(join(directory, twin));
  }
  return false;
}

}  // namespace

void LiveRules::Pace::run_if_due(const std::function<void()>& chore) {
  if (Clock::now() < next_) return;
  const auto before = processor_time();
  chore();
  next_ = Clock::now() + factor_ * (processor_time() - before);
}

LiveRules::LiveRules(const FilePlan& plan, const HostFiles& host) : plan_(plan), host_(host) {}

// Where mounts hold the rules, they stay as they were at launch.
void LiveRules::refresh() {
  if (!plan_.is_brokered) return;
  bool is_current = noted_.has_value();
  if (!noted_) {
    ignores_case_ = std::ranges::any_of(plan_.regions, [&](const Region& region) {
      return (region.access == Access::writable || region.has_late_grants) && ignores_case(host_, region.path);
    });
  }
  surveys_.run_if_due([&] { is_current = !survey_again() && is_current; });
  if (is_current) checks_.run_if_due([&] { is_current = noted_ && noted_->are_unchanged(); });
  if (!is_current) resolve_again();
}

// True if it found anything else than before.
bool LiveRules::survey_again() {
  const Purposes wanted = tags(Purpose::deny_write, Purpose::protected_name);
  std::vector<Match> matches = survey(noted_ ? rules_ : plan_.rules, plan_.book.protection, wanted, host_);
  return std::exchange(matches_, std::move(matches)) != matches_;
}

void LiveRules::resolve_again() {
  // Most matches are denied by their names already, and need not be watched.
  std::vector<Match> telling;
  std::ranges::copy_if(matches_, std::back_inserter(telling), [&](const Match& match) {
    const bool is_by_name = match.purpose == Purpose::protected_name ||
                            (match.purpose == Purpose::deny_write && !takes_writes(plan_.rules.access(match.path)));
    return !is_by_name || host_.kind(match.path) == Kind::link;
  });
  const PathRules& before = noted_ ? rules_ : plan_.rules;
  PathRules rules = RuleResolver::resolve_again(plan_.book, telling, RememberedFiles(noted_.emplace(host_)), is_own_);
  for (const auto& [path, entry] : before.entries()) {
    if (has_any(entry.here, Purpose::git_pointer))
      rules.add(path, Purpose::git_pointer, entry.origin_of(Purpose::git_pointer));
  }
  rules_ = std::move(rules);
  if (!ignores_case_) return;
  rules_in_lower_case_ = rules_.in_lower_case();
  protection_in_lower_case_ = plan_.book.protection;
  if (!protection_in_lower_case_) return;
  for (std::string& directory : protection_in_lower_case_->directories) directory = lowered(directory);
}

Verdict LiveRules::ask(const std::function<Verdict(const Judge&)>& question) {
  const std::lock_guard lock(mutex_);
  if (!plan_.is_brokered) return question(Judge(plan_.rules, nullptr, host_, is_own_));
  refresh();
  const auto address_of = [](const std::optional<Protection>& protection) {
    return protection ? &*protection : nullptr;
  };
  Verdict verdict = question(Judge(rules_, address_of(plan_.book.protection), host_, is_own_));
  if (rules_in_lower_case_) {
    verdict.add(question(Judge(*rules_in_lower_case_, address_of(protection_in_lower_case_), host_, is_own_,
                               Judge::Letters::lower_case)));
  }
  return verdict;
}

Verdict LiveRules::ask_of_other_names(const struct statx& file, const std::string& path) {
  std::vector<std::string> others;
  {
    const std::lock_guard lock(mutex_);
    if (!plan_.is_brokered) return {};
    indexes_.run_if_due([&] { index_files(); });
    for (auto [other, end] = denied_files_.equal_range(FileId(file)); other != end; ++other)
      others.push_back(other->second);
  }
  for (const std::string& other : others) {
    const auto status = host_.status(other);
    if (!status || FileId(*status) != FileId(file)) continue;
    const Verdict verdict = ask([&](const Judge& judge) { return judge.change(Change::write, other); });
    if (!verdict.allows()) return {.refusals = {{path, verdict.refusals.front().rule}}};
  }
  return {};
}

// Of a directory outside the writable trees, which may be all of /usr, no file counts as named.
void LiveRules::index_files() {
  denied_files_.clear();
  const auto index = [&](const std::string& path) { index_tree(path, rules_.is_in_writable_tree(path)); };
  for (const auto& [path, entry] : rules_.entries()) {
    if ((entry.here & (listed_denies | tags(Purpose::git_config, Purpose::keep_content))) != 0) index(path);
    if (!has_any(entry.here, Purpose::git_directory)) continue;
    for (const char* name : {"hooks", "config", "config.worktree", "commondir"}) index_tree(join(path, name), true);
  }
  for (const Match& match : matches_) {
    if (match.purpose == Purpose::deny_write || match.purpose == Purpose::protected_name) index(match.path);
  }
  for (const Region& region : plan_.regions) {
    if (region.access == Access::hidden) index(region.path);
  }
}

void LiveRules::index_tree(const std::string& path, bool with_contents) {
  const auto status = host_.status(path);
  if (!status) return;
  if (!S_ISDIR(status->stx_mode)) {
    denied_files_.emplace(FileId(*status), path);
    return;
  }
  if (!with_contents || is_in_dev_or_proc(path) || path == "/sys") return;
  for (const DirectoryEntry& entry : host_.list(path).value_or(std::vector<DirectoryEntry>())) {
    index_tree(join(path, entry.name), true);
  }
}

bool LiveRules::leads_to_late_grant(const std::string& directory) {
  const std::lock_guard lock(mutex_);
  return plan_.rules.standing_of(directory).leads_to_late_grant();
}

bool LiveRules::is_granted_in_mirror(const std::string& path) {
  if (plan_.mirrors.empty() || !plan_.is_brokered) return false;
  const std::lock_guard lock(mutex_);
  if (!plan_.is_mirror(parent_of(path))) return false;
  const Standing standing = plan_.rules.standing_of(path);
  return standing.access == Access::writable || has_any(standing.here | standing.below, Purpose::late_grant);
}

bool LiveRules::is_own(const std::string& path) const {
  const auto status = made_.empty() ? std::nullopt : host_.status(path);
  const auto made = status ? made_.find(FileId(*status)) : made_.end();
  return status && made != made_.end() && made->second == birth_of(*status);
}

void LiveRules::note_made(const struct statx& file) {
  const std::lock_guard lock(mutex_);
  made_[FileId(file)] = birth_of(file);
}

void LiveRules::forget(const struct statx& file) {
  if (!S_ISDIR(file.stx_mode) && file.stx_nlink > 1) return;
  const std::lock_guard lock(mutex_);
  made_.erase(FileId(file));
}

}  // namespace srt::launcher
