#include "launcher/linux/view/scaffold.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/stand_ins.hpp"
#include "launcher/linux/view/mount.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

Fd create_readable(const Fd& directory, const std::string& name) {
  return Fd(openat(directory.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444));
}

}  // namespace

bool Scaffold::create(const Fd& mount_point) {
  root_ = new_filesystem("tmpfs", writable_mount);
  device_ = status_of(root_).st_dev;
  return attach(root_, mount_point) && make("closed", S_IFREG) && make("blank", S_IFREG | 0444);
}

bool Scaffold::keep(const Fd& tree, const std::string& name) const {
  return make(name, S_IFDIR) && attach(tree, at(root_, name));
}

bool Scaffold::enter(const Fd& new_root) const {
  return make("host", S_IFDIR) && fchdir(root_.get()) == 0 && syscall(SYS_pivot_root, ".", "host") == 0 &&
         fchdir(new_root.get()) == 0 && chroot(".") == 0;
}

bool Scaffold::make(const std::string& name, mode_t mode) const {
  const int fd = root_.get();
  const int made = S_ISDIR(mode) ? mkdirat(fd, name.c_str(), mode & ALLPERMS) : mknodat(fd, name.c_str(), mode, 0);
  return made == 0 || errno == EEXIST;
}

bool Scaffold::make_copy(const std::string& name, const Fd& content) const {
  const Fd copy = create_readable(root_, name);
  return copy && fchmod(copy.get(), 0444) == 0 && copy_content(content, copy);
}

bool Scaffold::make_file(const std::string& name, std::string_view content, mode_t mode) const {
  const Fd file = create_readable(root_, name);
  return file && fchmod(file.get(), mode) == 0 && write_all(file.get(), content);  // Whatever the umask.
}

bool Scaffold::make_room(std::string_view path, bool is_directory) const {
  if (path == "/") return true;
  if (!files_.is_made_up(parent_of(path))) return true;
  const Region& region = files_.region_of(parent_of(path));
  if (parent_of(path) != region.path && !make_room(parent_of(path), true)) return false;
  return make(name_for(region, path), is_directory ? S_IFDIR | 0755 : S_IFREG);
}

bool Scaffold::make_link(const std::string& path, const std::string& target) const {
  return make_room(parent_of(path), true) && symlinkat(target.c_str(), root_.get(), name_for(path).c_str()) == 0;
}

std::string Scaffold::name_for(const Region& region, std::string_view path) const {
  return fmt::format("{}{}", &region - files_.regions.data(), path.substr(region.path == "/" ? 0 : region.path.size()));
}

Fd Scaffold::cover_for(std::string_view path, bool is_directory) const {
  const Region& region = files_.region_of(path);
  const bool is_planned = region.path == path && region.is_made_up() && region.is_directory == is_directory;
  const std::string name = is_planned ? name_for(region, path) : "empty";
  if (is_directory) {
    const bool is_unsearchable = is_planned && region.cover == Region::Cover::unsearchable;
    const mode_t usual = region.access == Access::scratch ? 0700 : 0755;
    return make(name, S_IFDIR | (is_unsearchable ? 0444 : usual)) ? at(root_, name) : Fd();
  }
  Fd content = is_planned && region.mask ? at(root_, name) : Fd();
  return content ? std::move(content) : at(root_, "closed");
}

Fd Scaffold::view_of(Fd file, const Region& region) const {
  const mode_t mode = status_of(file).st_mode;
  if (S_ISFIFO(mode) && files_.is_write_guard(region)) return at(root_, "closed");
  return mode == socket_stand_in_mode ? at(root_, "blank") : std::move(file);
}

// The kernel will not rename or remove what is a mount point anywhere in the namespace. So the mount goes on a spare
// copy of the file in here. No path crosses it, and no rename fails with EXDEV.
bool Scaffold::pin(const std::string& path, const Fd& file) {
  if (!file) return false;
  const struct stat status = status_of(file);
  const std::pair identity(status.st_dev, status.st_ino);  // The copy keeps the number from being reused.
  if (pinned_[path] == identity) return true;
  const std::string name = fmt::format("pin-{}", pins_made_++);
  const Fd copy = copy_tree(file, read_only_mount);
  const bool is_pinned = copy && make(name, S_ISDIR(status.st_mode) ? S_IFDIR : S_IFREG) &&
                         attach(copy, at(root_, name)) && attach(copy_tree(file, read_only_mount), copy);
  if (is_pinned) pinned_[path] = identity;
  return is_pinned;
}

}  // namespace srt::launcher
