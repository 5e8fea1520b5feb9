#include "launcher/linux/descriptors.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <climits>

namespace srt::launcher {

Fd open_without_links(int directory, const std::string& path, int flags) {
  const open_how how{.flags = static_cast<unsigned>(flags | O_NOFOLLOW | O_CLOEXEC), .resolve = RESOLVE_NO_SYMLINKS};
  return Fd(static_cast<int>(syscall(SYS_openat2, directory, path.c_str(), &how, sizeof how)));
}

Fd at(const Fd& tree, std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  return open_without_links(tree.get(), path.empty() ? "." : std::string(path), O_PATH);
}

struct stat status_of(const Fd& file) {
  struct stat status{};
  if (file) fstat(file.get(), &status);
  return status;
}

bool is_on_read_only_mount(int fd) {
  struct statvfs status{};
  return fstatvfs(fd, &status) == 0 && (status.f_flag & ST_RDONLY) != 0;
}

std::string link_to(int fd) { return fmt::format("/proc/self/fd/{}", fd); }

std::optional<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), size);
}

}  // namespace srt::launcher
