#include "launcher/refused_write.hpp"

#include "base/text.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

std::string folded(std::string_view path) {
  std::string result = "/";
  for (const std::string_view name : split(path, '/')) {
    if (name == "..") {
      result.resize(parent_of(result).size());
    } else if (!name.empty() && name != ".") {
      result = join(result, name);
    }
  }
  return result;
}

Resolved locate(const WriteAttempt& attempt, const Files& files) {
  const std::string_view path = std::string_view(attempt.path).substr(0, attempt.path.find_last_not_of('/') + 1);
  const std::string_view name = name_of(path);
  if (attempt.follows_link || name.empty() || name == "." || name == "..") return resolve(files, attempt.path);
  Resolved place = resolve(files, parent_of(path));
  if (!place.exists() || place.kind != Kind::directory) {
    place.stopped_short = true;
    return place;
  }
  place.path = join(place.path, name);
  place.kind = files.kind(place.path);
  return place;
}

bool changes_anything(Change change, bool exists, const Region& region) {
  switch (change) {
    case Change::create: return !exists;
    case Change::write: return exists || region.access == Access::hidden;
    case Change::remove:
    case Change::alter: return exists;
    case Change::write_or_create:
    case Change::replace: break;
  }
  return true;
}

// The devices take writes, and only the directories of shared memory and terminals take other changes.
bool dev_refuses(Change change, std::string_view path, bool exists) {
  if (exists && (change == Change::write || change == Change::write_or_create)) return false;
  return !is_within(path, "/dev/shm") && !is_within(path, "/dev/pts");
}

bool is_held_in_place(const FilePlan& plan, const std::string& path) {
  return plan.region_of(path).path == path || std::ranges::binary_search(plan.pins, path, TreeOrder{});
}

}  // namespace

std::optional<RefusedWrite> judge_write(const WriteAttempt& attempt, const FilePlan& plan, const Files& files) {
  const Resolved place = locate(attempt, files);
  if (place.kind == Kind::unknown || is_within(place.path, "/proc")) return std::nullopt;
  const bool is_stand_in = std::ranges::binary_search(plan.stand_ins, place.path, TreeOrder{}, &StandIn::path);
  const bool exists = place.kind != Kind::absent && !place.stopped_short && !is_stand_in;
  const Region& region = plan.region_of(place.path);
  if (!changes_anything(attempt.change, exists, region)) return std::nullopt;

  std::string spelt = folded(attempt.path);
  if (is_within(place.path, "/dev")) {
    if (!dev_refuses(attempt.change, place.path, exists)) return std::nullopt;
    return RefusedWrite{std::move(spelt)};
  }
  if (region.takes_writes()) {
    const bool takes_name_away = exists && (attempt.change == Change::remove || attempt.change == Change::replace);
    if (!takes_name_away || !is_held_in_place(plan, place.path)) return std::nullopt;
    return RefusedWrite{std::move(spelt)};
  }
  // Where a link leads out of a writable tree, the name as spelt would explain nothing.
  const bool misleads = plan.region_of(spelt).takes_writes() && !place.stopped_short;
  return RefusedWrite{misleads ? place.path : spelt, region.origin};
}

}  // namespace srt::launcher
