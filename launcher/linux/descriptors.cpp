#include "launcher/linux/descriptors.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <climits>

#include "base/units.hpp"

namespace srt::launcher {

namespace {

// The kernel takes no path of PATH_MAX bytes, but a tree may be deeper. Such a path is taken in two steps.
auto in_two_steps(int directory, const std::string& path, const auto& finish) {
  const std::size_t cut = path.rfind('/', PATH_MAX - 1);
  const Fd above = open_without_links(directory, path.substr(0, cut), O_PATH | O_DIRECTORY);
  return above ? finish(above.get(), path.substr(cut + 1)) : decltype(finish(directory, path))();
}

bool is_too_deep(const std::string& path) { return path.size() >= PATH_MAX && path.find('/', 1) < PATH_MAX; }

}  // namespace

Fd open_without_links(int directory, const std::string& path, int flags) {
  if (is_too_deep(path))
    return in_two_steps(directory, path,
                        [&](int above, const std::string& rest) { return open_without_links(above, rest, flags); });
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

std::optional<struct statx> status_at(int directory, const std::string& path, int flags) {
  if (is_too_deep(path))
    return in_two_steps(directory, path,
                        [&](int above, const std::string& rest) { return status_at(above, rest, flags); });
  struct statx status;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  flags |= AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT | AT_EMPTY_PATH;
  if (statx(directory, path.c_str(), flags, STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID, &status) != 0)
    return std::nullopt;
  return status;
}

bool is_on_read_only_mount(int fd) {
  struct statvfs status{};
  return fstatvfs(fd, &status) == 0 && (status.f_flag & ST_RDONLY) != 0;
}

bool is_mount_root(int directory, const std::string& path) {
  const auto status = status_at(directory, path);
  return status && (status->stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

bool copy_content(const Fd& from, const Fd& to) {
  ssize_t copied = 1;
  while (copied > 0) copied = sendfile(to.get(), from.get(), nullptr, mib);
  return copied == 0;
}

std::string link_to(int fd) { return fmt::format("/proc/self/fd/{}", fd); }

Fd find_again(int fd, const struct stat& status) {
  Fd file = open_without_links(AT_FDCWD, read_link(link_to(fd)).value_or(""), O_PATH);
  const struct stat found = status_of(file);
  return file && found.st_dev == status.st_dev && found.st_ino == status.st_ino ? std::move(file) : Fd();
}

std::optional<std::string> read_link(const std::string& path, int directory) {
  if (is_too_deep(path))
    return in_two_steps(directory, path, [](int above, const std::string& rest) { return read_link(rest, above); });
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlinkat(directory, path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), size);
}

}  // namespace srt::launcher
