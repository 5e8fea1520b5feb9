#include "launcher/linux/view/mirrors.hpp"

#include <sys/mount.h>

#include "launcher/linux/view/mount.hpp"

namespace srt::launcher {

bool Mirrors::fill(const std::string& directory) {
  update(directory, mirrors_[directory]);
  errno = ENOSPC;
  return !is_out_of_mounts_;
}

void Mirrors::refresh(const std::string& directory) {
  const auto mirror = mirrors_.find(directory);
  if (mirror == mirrors_.end()) return;
  is_running_ = true;
  update(directory, mirror->second);
}

void Mirrors::update(const std::string& directory, Entries& entries) {
  watch_.add(directory, DirectoryWatch::Concern::mounts);
  const Fd source = host_.open(directory, O_RDONLY | O_DIRECTORY);
  const auto names = source ? read_directory(source.get()) : std::nullopt;
  Entries before = std::exchange(entries, {});
  for (const auto& [name, type] : names.value_or(std::vector<RawEntry>())) {
    std::string path = join(directory, name);
    Shown shown = how_to_show(path, source);
    const auto old = before.extract(path);
    const bool is_current = old && (old.mapped() == shown || exchange(path, old.mapped(), shown));
    if (old && !is_current) take_away(path, old.mapped());
    if (is_current || show(path, shown)) entries.emplace(std::move(path), std::move(shown));
  }
  for (const auto& [path, shown] : before) take_away(path, shown);
}

Mirrors::Shown Mirrors::how_to_show(const std::string& path, const Fd& directory) const {
  const Region& region = plan_.region_of(path);
  if (is_in_dev_or_proc(path) || (region.path == path && region.is_made_up())) return {};
  const std::string name(name_of(path));
  const auto status = status_at(directory.get(), name, AT_STATX_DONT_SYNC);
  if (!status) return {};
  const Standing standing = plan_.rules.standing_of(path);
  const bool is_hidden = standing.access == Access::hidden;
  const mode_t type = status->stx_mode & S_IFMT;
  if (S_ISLNK(type)) {
    // With another target, a link on the way to a denied path would lead to something that is not hidden yet.
    const auto target = read_link(name, directory.get());
    const auto held = plan_.held_links.find(path);
    const bool is_as_at_launch = held != plan_.held_links.end() && held->second == target;
    const bool matters = is_hidden || has_any(standing.below, Purpose::named);
    const bool is_shown = !matters || (is_as_at_launch && plan_.rules.access(parent_of(path)) != Access::hidden);
    return target && is_shown ? Shown{.as = Shown::As::link, .target = *target} : Shown();
  }
  if (S_ISDIR(type) && (plan_.mirrors.contains(path) || (is_hidden && standing.leads_to_late_grant()))) {
    return {Shown::As::mirror};
  }
  return is_hidden ? Shown() : Shown{Shown::As::mount, FileId(*status), type};
}

// Nothing unless it is still the file that was examined: another may be a directory that needs a mirror.
Fd Mirrors::copy_of(const std::string& path, const Shown& shown) const {
  const Fd file = host_.open(path, O_PATH);
  const auto status = file ? status_at(file.get(), "", AT_STATX_DONT_SYNC) : std::nullopt;
  if (!status || FileId(*status) != shown.id || (status->stx_mode & S_IFMT) != shown.type) return {};
  const Standing standing = plan_.rules.standing_of(path);
  // Without the broker, what replaces a writable tree would lack the mounts that guard names in it.
  const bool is_granted = standing.access == Access::writable && (plan_.is_brokered || !is_running_);
  const bool takes_writes = is_granted || (plan_.is_brokered && standing.leads_to_late_grant());
  return copy_tree(file, takes_writes ? writable_mount : read_only_mount);
}

// What takes a mount cannot be opened, so that nobody reads an empty file in the meantime.
bool Mirrors::show(const std::string& path, const Shown& shown) {
  using enum Shown::As;
  if (shown.as == nothing) return false;
  if (shown.as == link) return scaffold_.make_link(path, shown.target);
  const std::string name = scaffold_.name_for(path);
  if (shown.as == mirror) {
    if (!scaffold_.make(name, S_IFDIR | 0755)) return false;
    update(path, mirrors_[path]);
    return true;
  }
  const Fd copy = copy_of(path, shown);
  if (!copy) return false;
  const bool is_device = S_ISCHR(shown.type) || S_ISBLK(shown.type);
  if (scaffold_.make(name, is_device ? S_IFREG : shown.type) && attach(copy, at(root_, path))) return true;
  is_out_of_mounts_ = is_out_of_mounts_ || errno == ENOSPC;
  unlinkat(scaffold_.root().get(), name.c_str(), S_ISDIR(shown.type) ? AT_REMOVEDIR : 0);
  return false;
}

// In one step, as a rename on the host is.
bool Mirrors::exchange(const std::string& path, const Shown& before, const Shown& after) const {
  if (before.as != Shown::As::mount || after.as != Shown::As::mount || before.type != after.type) return false;
  return attach_beneath(copy_of(path, after), at(root_, path)) &&
         umount2(path.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW) == 0;
}

void Mirrors::take_away(const std::string& path, const Shown& shown) {
  if (const auto inner = mirrors_.extract(path)) {
    for (const auto& [inner_path, inner_shown] : inner.mapped()) take_away(inner_path, inner_shown);
  }
  while (umount2(path.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW) == 0) continue;
  const bool is_directory = shown.as == Shown::As::mirror || S_ISDIR(shown.type);
  unlinkat(scaffold_.root().get(), scaffold_.name_for(path).c_str(), is_directory ? AT_REMOVEDIR : 0);
}

}  // namespace srt::launcher
