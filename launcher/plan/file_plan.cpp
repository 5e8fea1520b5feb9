#include "launcher/plan/file_plan.hpp"

#include <algorithm>

namespace srt::launcher {

const Region& FilePlan::region_of(std::string_view path) const {
  for (;; path = parent_of(path)) {
    const auto region = std::ranges::lower_bound(regions, path, TreeOrder{}, &Region::path);
    if (region != regions.end() && region->path == path) return *region;
  }
}

// In a hidden mirror, so is each directory on the way to a granted name.
bool FilePlan::is_mirror(std::string_view directory) const {
  if (mirrors.empty()) return false;
  const Region& region = region_of(directory);
  if (!region.is_mirror) return false;
  return mirrors.contains(directory) || (region.access == Access::hidden && rules.access(directory) == Access::hidden);
}

bool FilePlan::is_made_up(std::string_view directory) const {
  const Region& region = region_of(directory);
  return region.is_mirror ? is_mirror(directory) : region.is_made_up() && !region.is_overlay();
}

bool FilePlan::starts_empty(const std::string& scratch) const {
  return rules.access(parent_of(scratch)) == Access::hidden && !rules.has(scratch, Purpose::allow_read);
}

// A mirror follows the host for its other entries, but not for scratch space.
bool FilePlan::is_island(const Region& region) const {
  const Region& around = region_of(parent_of(region.path));
  if (!region.is_directory || !around.is_made_up()) return false;
  return region.is_overlay() ? !starts_empty(region.path) : !region.is_made_up() && !around.is_mirror;
}

bool FilePlan::is_write_guard(const Region& region) const {
  return !region.takes_writes() && region_of(parent_of(region.path)).access == Access::writable;
}

bool FilePlan::needs_guards() const {
  if (is_brokered) return false;
  return !pins.empty() || std::ranges::any_of(regions, [&](const Region& region) { return is_write_guard(region); });
}

}  // namespace srt::launcher
