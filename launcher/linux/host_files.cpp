#include "launcher/linux/host_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/fd.hpp"
#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/stand_ins.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

Kind kind_of(unsigned char type) {
  if (type == DT_DIR) return Kind::directory;
  return type == DT_LNK ? Kind::link : Kind::file;
}

// False if the directory could not be read to its end.
bool visit_entries(int directory, const auto& visit) {
  alignas(dirent64) std::array<char, 12 * kib> buffer;
  for (;;) {
    const ssize_t size = getdents64(directory, buffer.data(), buffer.size());
    if (size <= 0) return size == 0;
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[offset]);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") visit(name, entry->d_type);
      offset += entry->d_reclen;
    }
  }
}

}  // namespace

Kind HostFiles::kind(const std::string& path) const {
  const auto found = status(path);
  if (!found) return errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG ? Kind::absent : Kind::unknown;
  return is_stand_in(root_, from_root(path), *found) ? Kind::absent : kind_of(IFTODT(found->stx_mode));
}

std::optional<std::string> HostFiles::link_target(const std::string& path) const {
  return read_link(from_root(path), root_);
}

std::optional<std::vector<DirectoryEntry>> HostFiles::list(const std::string& directory) const {
  std::vector<DirectoryEntry> entries;
  const Fd fd = open(directory, O_RDONLY | O_DIRECTORY);
  if (!fd && is_gone(errno)) return entries;
  const auto add = [&](std::string_view name, unsigned char type) {
    const Kind found = type == DT_UNKNOWN ? kind(join(directory, name)) : kind_of(type);
    if (found != Kind::absent) entries.push_back({std::string(name), found});
  };
  if (!fd || (!visit_entries(fd.get(), add) && !is_gone(errno))) return std::nullopt;
  return entries;
}

std::optional<std::string> HostFiles::read(const std::string& path, std::size_t limit) const {
  const auto found = status(path);  // Opening a device or a FIFO has effects.
  const Fd file = found && S_ISREG(found->stx_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY) : Fd();
  if (!file) return std::nullopt;
  auto content = read_all(file.get(), limit);
  return content ? std::optional(std::move(*content)) : std::nullopt;
}

std::optional<struct statx> HostFiles::status(const std::string& path, int flags) const {
  return status_at(root_, from_root(path), flags);
}

Fd HostFiles::open(const std::string& path, int flags) const {
  return open_without_links(root_, from_root(path), flags);
}

Permission HostFiles::may_write(const std::string& path) const {
  if (faccessat(root_, from_root(path).c_str(), W_OK, AT_EACCESS) == 0) return Permission::granted;
  if (errno == EACCES) return is_callers(path) ? Permission::after_chmod : Permission::refused;
  return errno == EROFS ? Permission::refused : Permission::granted;  // When in doubt, guard.
}

bool HostFiles::is_callers(const std::string& path) const {
  const auto found = status(path);
  return found && found->stx_uid == geteuid();
}

bool HostFiles::is_character_device(const std::string& path) const {
  const auto found = status(path);
  return found && S_ISCHR(found->stx_mode);
}

std::optional<std::vector<RawEntry>> read_directory(int directory) {
  std::vector<RawEntry> entries;
  const auto add = [&](std::string_view name, unsigned char type) { entries.push_back({std::string(name), type}); };
  if (!visit_entries(directory, add)) return std::nullopt;
  return entries;
}

// Its count of links would not tell on overlayfs.
bool is_removed(const Fd& directory) {
  const Fd listing = open_without_links(directory.get(), ".", O_RDONLY | O_DIRECTORY);
  return (!listing || !read_directory(listing.get())) && is_gone(errno);
}

}  // namespace srt::launcher
