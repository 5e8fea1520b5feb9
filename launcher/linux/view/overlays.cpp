#include "launcher/linux/view/overlays.hpp"

#include <span>

#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/linux/view/mount.hpp"

namespace srt::launcher {
namespace {

std::string in_layer(std::string_view path) { return fmt::format("layer{}", path); }

// With the mode 0:0, a character device is a whiteout.
bool make_in(const Fd& directory, const std::string& name, mode_t mode) {
  const int made = S_ISDIR(mode) ? mkdirat(directory.get(), name.c_str(), mode & ALLPERMS)
                                 : mknodat(directory.get(), name.c_str(), mode, 0);
  return made == 0 || errno == EEXIST;
}

}  // namespace

bool Overlays::mount(const Region& region, const Fd& target) {
  if (!store_ && !create_store()) return false;
  if (!region.is_directory) return mount_copy(region.path, target);
  if (!make_in_layer(region.path, S_IFDIR) || !make_mount_points(region)) return false;
  const Fd source = files_.starts_empty(region.path) ? Fd() : at(host_, region.path);
  if (source && !has_mounts_below(source)) return attach(overlay_of(region.path, source), target);
  return attach(copy_tree(at(store_, in_layer(region.path)), writable_mount), target) &&
         (!source || show_entries(region.path, source));
}

bool Overlays::create_store() {
  const std::string size = std::to_string(files_.scratch_bytes);
  const std::string files = std::to_string(files_.scratch_bytes / kib);  // About what the kernel needs for each.
  store_ = new_filesystem("tmpfs", writable_mount, {{"size", size.c_str()}, {"nr_inodes", files.c_str()}});
  return store_ && scaffold_.keep(store_, "scratch") && make_in(store_, "layer", S_IFDIR | 0700);
}

// With the directories above it, which get the modes that they have on the host.
bool Overlays::make_in_layer(std::string_view path, mode_t type) const {
  for (std::string_view part = one_deeper("/", path);; part = one_deeper(part, path)) {
    const mode_t wanted = part == path ? type : S_IFDIR;
    const mode_t on_host = wanted == S_IFDIR ? status_of(at(host_, part)).st_mode : 0;
    if (part != path && on_host != 0 && !S_ISDIR(on_host)) return true;  // Nothing is below a file.
    if (!make_in(store_, in_layer(part), wanted | (S_ISDIR(on_host) ? on_host & ALLPERMS : 0700))) return false;
    if (part == path) return true;
  }
}

bool Overlays::make_mount_points(const Region& region) const {
  for (const Region& inner : std::span(&region + 1, std::to_address(files_.regions.end()))) {
    if (!is_within(inner.path, region.path)) break;
    if (&files_.region_of(parent_of(inner.path)) == &region &&
        !make_in_layer(inner.path, inner.is_directory ? S_IFDIR : S_IFREG))
      return false;
  }
  return &files_.region_of(plan_.directory) != &region || make_in_layer(plan_.directory, S_IFDIR);
}

bool Overlays::mount_copy(const std::string& path, const Fd& target) const {
  const mode_t mode = status_of(at(host_, path)).st_mode;
  const Fd source = S_ISREG(mode) && !files_.starts_empty(path)
                        ? open_without_links(host_.get(), path.substr(1), O_RDONLY | O_NONBLOCK)
                        : Fd();
  const Fd copy = make_in_layer(path, S_IFREG) ? open_without_links(store_.get(), in_layer(path), O_WRONLY) : Fd();
  if (!copy || fchmod(copy.get(), (mode & ACCESSPERMS) | S_IWUSR) != 0) return false;
  return (!source || copy_content(source, copy)) && attach(copy_tree(copy, writable_mount), target);
}

Fd Overlays::overlay_of(const std::string& directory, const Fd& source) {
  for (auto path = files_.whiteouts.upper_bound(directory);
       path != files_.whiteouts.end() && is_within(*path, directory); ++path) {
    if (!make_in_layer(*path, S_IFCHR)) return {};
  }
  const std::string changes = fmt::format("changes-{}", count_);
  const std::string work = fmt::format("work-{}", count_++);
  if (!make_in(store_, changes, S_IFDIR | S_IRWXU | (status_of(source).st_mode & ALLPERMS)) ||
      !make_in(store_, work, S_IFDIR | 0700))
    return {};
  const Fd layer = at(store_, in_layer(directory));
  const std::string lower = fmt::format("{}:{}", link_to(layer.get()), link_to(source.get()));
  return new_filesystem("overlay", writable_mount,
                        {{"lowerdir", lower.c_str()},
                         {"upperdir", join(link_to(store_.get()), changes).c_str()},
                         {"workdir", join(link_to(store_.get()), work).c_str()},
                         {"userxattr", nullptr}});
}

// The kernel makes no overlay of a directory that has a mount below it, so each entry of that is shown by itself.
bool Overlays::show_entries(const std::string& directory, const Fd& source) {
  const Fd listing = open_without_links(source.get(), ".", O_RDONLY | O_DIRECTORY);
  const auto entries = listing ? read_directory(listing.get()) : std::nullopt;
  return std::ranges::all_of(entries.value_or(std::vector<RawEntry>()), [&](const RawEntry& entry) {
    return show_entry(join(directory, entry.name)) || is_gone(errno);
  });
}

bool Overlays::show_entry(const std::string& path) {
  if (files_.region_of(path).path == path || files_.whiteouts.contains(path)) return true;
  const Fd source = at(host_, path);
  const mode_t mode = status_of(source).st_mode;
  if (S_ISLNK(mode)) {
    const auto target = read_link("", source.get());
    return target && symlinkat(target->c_str(), store_.get(), in_layer(path).c_str()) == 0;
  }
  if (S_ISREG(mode)) return make_in_layer(path, S_IFREG) && attach(copy_tree(source, read_only_mount), at(root_, path));
  if (!S_ISDIR(mode)) return true;
  if (!make_in_layer(path, S_IFDIR)) return false;
  // As a mount it cannot be renamed, which would take the host's files in it out of their rules' reach.
  if (has_mounts_below(source))
    return attach(copy_tree(at(store_, in_layer(path)), writable_mount), at(root_, path)) && show_entries(path, source);
  const Fd overlay = overlay_of(path, source);
  return !overlay ||
         attach(overlay, at(root_, path));  // One that is closed to us, or on an unfit file system, is empty.
}

Fd shadow_in_overlay(const Region& overlay, std::string_view path, bool is_directory) {
  Fd place = open_without_links(AT_FDCWD, overlay.path, O_PATH);
  for (std::string_view part = overlay.path; place && part != path;) {
    part = one_deeper(part, path);
    const std::string name(name_of(part));
    if (!make_in(place, name, part != path || is_directory ? S_IFDIR | 0700 : S_IFREG)) return {};
    place = at(place, name);
  }
  return place;
}

}  // namespace srt::launcher
