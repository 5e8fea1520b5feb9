#include "launcher/rules/judge.hpp"

#include "base/text.hpp"

namespace srt::launcher {
namespace {

constexpr std::string_view way_to_denied = "the way to a denied path";

Verdict refusing(std::string path, std::string_view rule, bool is_outside_grants = false) {
  return {.refusals = {{std::move(path), std::string(rule), is_outside_grants}}};
}

}  // namespace

Change making(Kind kind) {
  if (kind == Kind::directory) return Change::make_directory;
  return kind == Kind::link ? Change::make_link : Change::make_file;
}

void Verdict::add(Verdict other) {
  for (Refusal& refusal : other.refusals) {
    const auto is_the_same = [&](const Refusal& each) { return equal_ignoring_case(each.path, refusal.path); };
    if (std::ranges::none_of(refusals, is_the_same)) refusals.push_back(std::move(refusal));
  }
  tracks_maker = tracks_maker || other.tracks_maker;
  if (!content) content = std::move(other.content);
  if (!review) review = other.review;
}

Verdict Judge::change(Change change, const std::string& path) const { return judge({change, spelt(path)}); }

Verdict Judge::arrival(Kind kind, const std::string& path) const {
  return judge({making(kind), spelt(path), /*arrives=*/true});
}

Verdict Judge::rename(Kind kind, const std::string& from, const std::string& to, bool replaces) const {
  Verdict verdict = change(Change::remove, from);
  verdict.review = kind == Kind::file ? config_to_review(spelt(from), spelt(to)) : std::nullopt;
  if (verdict.review) {
    const Operation operation{Change::write, spelt(to)};
    verdict.add(refusal_by_lists(operation, rules_.standing_of(operation.path)).value_or(Verdict()));
    if (is_protected(operation)) verdict.add(refusing(operation.path, protected_origin));
    return verdict;
  }
  verdict.tracks_maker = false;  // That is for the new name to say.
  if (replaces) verdict.add(change(Change::remove, to));
  verdict.add(arrival(kind, to));
  if (kind != Kind::directory || !verdict.allows()) return verdict;
  if (auto refusal = refusal_inside(from, to)) {
    refusal->path = is_within(refusal->path, spelt(from)) ? from : to;
    verdict.refusals.push_back(std::move(*refusal));
  }
  return verdict;
}

std::optional<Verdict::Refusal> Judge::refusal_inside(const std::string& from, const std::string& to) const {
  if (!may_restrict_inside(spelt(from)) && !may_restrict_inside(spelt(to))) return std::nullopt;
  const auto entries = files_.list(from);
  if (!entries) return Verdict::Refusal{spelt(from), "it cannot be listed, and may hold a denied path"};
  for (const auto& [name, kind] : *entries) {
    const std::string old_path = join(from, name);
    const std::string new_path = join(to, name);
    Verdict verdict = change(Change::remove, old_path);
    verdict.add(arrival(kind, new_path));
    if (!verdict.allows()) return std::move(verdict.refusals.front());
    if (auto refusal = kind == Kind::directory ? refusal_inside(old_path, new_path) : std::nullopt) return refusal;
  }
  return std::nullopt;
}

bool Judge::may_restrict_inside(const std::string& directory) const {
  const Standing standing = rules_.standing_of(directory);
  if (((standing.below | standing.pending) & restrictions) != 0) return true;
  if (protection_ == nullptr) return false;
  return may_hold_protected_name(*protection_, directory) || !git_parts_of(directory).empty();
}

Verdict Judge::judge(const Operation& operation) const {
  const Standing standing = rules_.standing_of(operation.path);
  if (auto refusal = refusal_by_lists(operation, standing)) return std::move(*refusal);
  if (protection_ == nullptr || standing.access == Access::scratch) return {};
  Verdict verdict{.tracks_maker = ends_in_protected_name(operation.path)};
  if (is_protected(operation) || !git_allows(operation, verdict)) return refusing(operation.path, protected_origin);
  return verdict;
}

std::optional<Verdict> Judge::refusal_by_lists(const Operation& operation, const Standing& standing) const {
  const auto& [change, path, arrives] = operation;
  if (!takes_writes(standing.access)) {
    if (change == Change::make_directory && !arrives && standing.leads_to_late_grant() &&
        has_any(standing.here | standing.below, Purpose::late_grant)) {
      return std::nullopt;
    }
    return refusing(path, standing.origin, !has_any(standing.above, Purpose::allow_write));
  }
  if (change != Change::remove && has_any(standing.above, Purpose::keep_content))
    return refusing(path, protected_origin);
  if (change == Change::remove && has_any(standing.here, Purpose::passage)) {
    return refusing(path, rules_.origin_of(path, Purpose::passage));
  }
  // The host's files would move to a path that counts as scratch space.
  if (change == Change::remove && standing.access == Access::scratch && has_any(standing.below, Purpose::allow_write))
    return refusing(path, "the way to a writable path");
  // A link would lead the host to files that no rule names, and in a closed directory we could not follow its own.
  const bool is_on_the_way = ((standing.here | standing.below) & restrictions) != 0;
  if ((change == Change::make_link || change == Change::shut) && is_on_the_way) return refusing(path, way_to_denied);
  if (change == Change::make_link && rules_.advances_pattern(path, Purpose::deny_write))
    return refusing(path, way_to_denied);
  // A later launch would take a granted name that is a link for the user's own.
  if (change == Change::make_link && !takes_writes(rules_.access(parent_of(path)))) {
    return refusing(path, "a granted name cannot be a link");
  }
  return std::nullopt;
}

// Below the top level, what the command makes is its own output.
bool Judge::is_protected(const Operation& operation) const {
  const auto name = find_protected_name(*protection_, operation.path);
  return name && (name->is_top_level || is_foreign(name->path));
}

bool Judge::is_foreign(std::string_view path) const {
  const std::string whole(path);
  return files_.kind(whole) != Kind::absent && !is_own_(whole);
}

std::string Judge::spelt(const std::string& path) const { return letters_ == Letters::exact ? path : lowered(path); }

}  // namespace srt::launcher
