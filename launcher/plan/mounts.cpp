#include "launcher/plan/mounts.hpp"

#include "launcher/plan/stand_in_shape.hpp"

namespace srt::launcher {
namespace {

class MountPlanner {
 public:
  MountPlanner(Plan& plan, const Resolution& resolution, const Files& files)
      : plan_(plan), result_(plan.files), rules_(plan.files.rules), resolution_(resolution), files_(files) {}

  void run() {
    for (const auto& [path, entry] : rules_.entries()) {
      if (has_any(entry.here, Purpose::named) && rules_.access(path) == Access::hidden) mirror_way_to(path);
      if (has_any(entry.here, Purpose::late_grant)) make_room_for_grants(path);
      if (has_any(entry.here, Purpose::scratch)) make_room_for_scratch(path);
    }
    for (const auto& [path, target] : resolution_.added_links) {
      if (mirror_way_to_absent(path, max_upper_mirror_entries)) result_.links.emplace(path, target);
    }
    std::map<std::string, Purposes, TreeOrder> places;
    for (const auto& [path, entry] : rules_.entries()) places.emplace_hint(places.end(), path, entry.here);
    for (const std::string& path : result_.mirrors) places.emplace(path, 0);
    places.emplace("/", 0);
    for (const auto& [path, here] : places) consider(path, here);
    add_whiteouts();
    result_.held_links = resolution_.held_links;
    for (const auto& [path, target] : resolution_.needed_links) {
      const Standing standing = rules_.standing_of(path);
      const bool is_wanted = standing.access == Access::hidden && !has_any(standing.above, Purpose::conceal);
      if (is_wanted && !is_in_dev_or_proc(path) && result_.region_of(path).access == Access::hidden) {
        result_.links.emplace(path, target);
      }
    }
    if (!result_.is_brokered) add_pins();
  }

 private:
  [[nodiscard]] bool is_real_directory(std::string_view path) const {
    const Resolved resolved = resolve(files_, path);
    return resolved.links.empty() && resolved.kind == Kind::directory;
  }

  // No ordinary work replaces these, so what is above them needs no mirror.
  [[nodiscard]] bool is_fixed(std::string_view directory) const {
    return is_real_directory(directory) &&
           (is_within(result_.home, directory) || is_within(plan_.directory, directory) ||
            parent_of(directory) == "/" || files_.may_write(std::string(parent_of(directory))) == Permission::refused);
  }

  bool add_mirror(std::string_view directory, std::size_t max_entries) {
    if (result_.mirrors.contains(directory)) return true;
    if (is_real_directory(directory)) {
      const auto [size, is_new] = sizes_.try_emplace(std::string(directory), SIZE_MAX);
      if (const auto entries = is_new ? files_.list(size->first) : std::nullopt) size->second = entries->size();
      if (size->second > max_entries) return false;
    }
    result_.mirrors.emplace(directory);
    return true;
  }

  void mirror_way_to(std::string_view denied) {
    std::size_t max_entries = max_mirror_entries;
    for (std::string_view path = denied; path != "/" && (path == denied || !is_fixed(path));) {
      path = parent_of(path);
      const Standing standing = rules_.standing_of(path);
      if (standing.access == Access::hidden || has_any(standing.above, Purpose::allow_write)) return;
      if (!add_mirror(path, max_entries)) {
        if (max_entries == max_mirror_entries && unmirrored_.emplace(path).second) warn_of_window(path);
        return;
      }
      if (is_real_directory(path)) max_entries = max_upper_mirror_entries;
    }
  }

  void warn_of_window(std::string_view directory) {
    plan_.warnings.push_back(fmt::format(
        "{} cannot be listed or has over {} entries, so a denied file that appears there is readable for a moment",
        directory, max_mirror_entries));
  }

  void make_room_for_grants(std::string_view directory) {
    while (!is_real_directory(directory)) directory = parent_of(directory);
    const Standing standing = rules_.standing_of(directory);
    if (standing.access == Access::writable || !standing.leads_to_late_grant()) return;
    if (files_.may_write(std::string(directory)) == Permission::refused &&
        !has_any(standing.pending, Purpose::allow_write))
      return;
    if (standing.access == Access::hidden) add_mirror(directory, max_mirror_entries);
    if (standing.access == Access::read_only) with_late_grants_.emplace(directory);
  }

  // So that `path` can be made in the sandbox alone. False if its directory is not one that can be mirrored.
  bool mirror_way_to_absent(std::string_view path, std::size_t max_entries) {
    std::string_view existing = parent_of(path);
    while (!is_real_directory(existing)) existing = parent_of(existing);
    const Standing standing = rules_.standing_of(existing);
    if (standing.access != Access::read_only || has_any(standing.above, Purpose::allow_write)) return false;
    if (!add_mirror(existing, max_entries)) return false;
    for (path = parent_of(path); path != existing; path = parent_of(path)) result_.mirrors.emplace(path);
    return true;
  }

  void make_room_for_scratch(const std::string& path) {
    if (files_.kind(path) == Kind::absent && rules_.access(path) == Access::scratch)
      mirror_way_to_absent(path, max_mirror_entries);
  }

  // Nothing unless there is something at the path that may need a mount of its own.
  [[nodiscard]] std::optional<Region> region_at(const std::string& path, Purposes here) const {
    const bool is_mirror = result_.mirrors.contains(path) && is_real_directory(path);
    const bool has_late_grants = with_late_grants_.contains(path) && !is_mirror;
    // The kernel's files are too precious to leave to the broker alone.
    const bool denies_by_mount = has_any(here, Purpose::deny_write) && (!result_.is_brokered || path == "/sys");
    const bool has_rule = denies_by_mount || has_any(here, Purpose::allow_read, Purpose::deny_read, Purpose::conceal,
                                                     Purpose::allow_write, Purpose::from_host);
    if (has_any(here, Purpose::alias) || (!has_rule && !is_mirror && !has_late_grants && path != "/"))
      return std::nullopt;

    const Kind kind = path == "/" ? Kind::directory : files_.kind(path);
    const bool will_exist = has_any(here, Purpose::scratch) || (denies_by_mount && !result_.broker_obstacle.empty());
    if ((kind == Kind::absent && !will_exist) || kind == Kind::link) return std::nullopt;
    const Standing standing = rules_.standing_of(path);
    const bool is_directory = kind == Kind::directory || kind == Kind::unknown || has_any(here, Purpose::temporary) ||
                              (kind == Kind::absent && has_any(here, Purpose::scratch));
    Region region{path,         standing.access, is_directory,    std::string(standing.origin),
                  std::nullopt, is_mirror,       has_late_grants, has_any(here, Purpose::temporary)};
    const auto mask = resolution_.masks.find(path);
    if (mask != resolution_.masks.end() && !has_any(rules_.standing_of(parent_of(path)).above, Purpose::conceal)) {
      region.mask = mask->second;
    }
    return region;
  }

  [[nodiscard]] bool is_like(const Region& region, const Region& enclosing) const {
    if (region.mask || region.is_mirror) return false;
    if (region.has_late_grants) return enclosing.has_late_grants;
    if (enclosing.has_late_grants && region.access == Access::writable) return true;
    return region.access == enclosing.access && region.is_temporary == enclosing.is_temporary;
  }

  [[nodiscard]] bool lacks_mount_point(const Region& region) const {
    const std::string_view parent = parent_of(region.path);
    return region.is_overlay() && !result_.is_made_up(parent) && !result_.region_of(parent).is_overlay() &&
           files_.kind(region.path) == Kind::absent;
  }

  void add_whiteouts() {
    for (const auto& [path, entry] : rules_.entries()) {
      if ((entry.here & read_denies) == 0 || has_any(entry.here, Purpose::alias)) continue;
      if (result_.region_of(path).is_overlay() && rules_.access(path) == Access::hidden &&
          !covers(result_.whiteouts, path))
        result_.whiteouts.insert(path);
    }
  }

  void consider(const std::string& path, Purposes here) {
    std::optional<Region> region = region_at(path, here);
    if (!region) return;
    if (path != "/") {
      const Region& enclosing = result_.region_of(parent_of(path));
      if (is_like(*region, enclosing)) return;
      const bool is_hidden_file = region->access == Access::hidden && !region->is_directory && !region->mask;
      const bool needs_guard = !result_.is_brokered && has_any(rules_.standing_of(path).above, Purpose::deny_write);
      if (is_hidden_file && has_any(here, Purpose::named) && enclosing.is_overlay() && !needs_guard)
        return;  // It gets a whiteout.
      if (is_hidden_file && has_any(here, Purpose::conceal) && result_.is_mirror(parent_of(path)))
        region->cover = Region::Cover::omitted;
      if (const auto absent = resolution_.absent.find(path); absent != resolution_.absent.end()) {
        if (enclosing.access != Access::writable) return;
        result_.stand_ins.push_back({path, shape_for_absent(path, absent->second, result_.home)});
      } else if (lacks_mount_point(*region)) {
        result_.stand_ins.push_back({path, StandIn::Shape::directory});
      }
    }
    result_.regions.push_back(std::move(*region));
  }

  void add_pins() {
    PathSet pins;
    const auto pin_with_ancestors = [&](std::string_view path) {
      for (; path != "/" && !is_in_dev_or_proc(path); path = parent_of(path)) {
        const Region& region = result_.region_of(path);
        if (region.access == Access::writable && region.path != path)
          pins.emplace(path);  // A region's top cannot move.
      }
    };
    std::ranges::for_each(resolution_.pinned, pin_with_ancestors);
    for (const auto& [path, entry] : rules_.entries()) {
      if (has_any(entry.here, Purpose::passage)) pin_with_ancestors(path);
    }
    result_.pins.assign(pins.begin(), pins.end());
  }

  Plan& plan_;
  FilePlan& result_;
  const PathRules& rules_;
  const Resolution& resolution_;
  const Files& files_;
  std::map<std::string, std::size_t> sizes_;  // Of directories. One that cannot be listed is too large.
  PathSet unmirrored_, with_late_grants_;
};

}  // namespace

void plan_mounts(Plan& plan, const Resolution& resolution, const Files& files) {
  MountPlanner(plan, resolution, files).run();
}

}  // namespace srt::launcher
