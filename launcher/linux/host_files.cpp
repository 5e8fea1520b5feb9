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
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

Kind kind_of(unsigned char type) {
  if (type == DT_DIR) return Kind::directory;
  return type == DT_LNK ? Kind::link : Kind::file;
}

// False if the directory could not be read to its end.
bool visit_entries(int directory, const auto& visit) {
  alignas(dirent64) std::array<char, 32 * kib> buffer;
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
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) {
    const bool cannot_exist = errno == ENAMETOOLONG && path.size() < PATH_MAX;
    return errno == ENOENT || errno == ENOTDIR || cannot_exist ? Kind::absent : Kind::unknown;
  }
  return is_stand_in(AT_FDCWD, path, status) ? Kind::absent : kind_of(IFTODT(status.st_mode));
}

std::optional<std::string> HostFiles::link_target(const std::string& path) const { return read_link(path); }

std::optional<std::vector<DirectoryEntry>> HostFiles::list(const std::string& directory) const {
  std::vector<DirectoryEntry> entries;
  const Fd fd(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!fd && errno == ENOENT) return entries;
  const auto add = [&](std::string_view name, unsigned char type) {
    const Kind found = type == DT_UNKNOWN ? kind(join(directory, name)) : kind_of(type);
    if (found != Kind::absent) entries.push_back({std::string(name), found});
  };
  if (!fd || !visit_entries(fd.get(), add)) return std::nullopt;
  return entries;
}

Permission HostFiles::may_write(const std::string& path) const {
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0) return Permission::granted;
  if (errno == EACCES) return is_callers(path) ? Permission::after_chmod : Permission::refused;
  return errno == EROFS ? Permission::refused : Permission::granted;  // When in doubt, guard.
}

bool HostFiles::is_callers(const std::string& path) const {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && status.st_uid == geteuid();
}

std::optional<std::vector<RawEntry>> read_directory(int directory) {
  std::vector<RawEntry> entries;
  const auto add = [&](std::string_view name, unsigned char type) { entries.push_back({std::string(name), type}); };
  if (!visit_entries(directory, add)) return std::nullopt;
  return entries;
}

}  // namespace srt::launcher
