#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.hpp"

// Opening files so that they cannot be swapped, and looking at those that are open. Failures leave errno set.
namespace srt::launcher {

inline constexpr std::array standard_streams{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};

// No name on the way may be a link, so a path that was swapped since it was planned fails to open. With O_PATH, the
// last name may be one, and is not followed.
[[nodiscard]] Fd open_without_links(int directory, const std::string& path, int flags);

// The same with O_PATH, and `path` taken from `tree` even if it is absolute.
[[nodiscard]] Fd at(const Fd& tree, std::string_view path);

[[nodiscard]] struct stat status_of(const Fd& file);  // All zero on failure.
// Follows no final link. An empty path means `directory` itself.
[[nodiscard]] std::optional<struct statx> status_at(int directory, const std::string& path, int flags = 0);
[[nodiscard]] bool is_on_read_only_mount(int fd);
[[nodiscard]] bool is_mount_root(int directory, const std::string& path);  // As status_at() finds it.

// From the present offset to the end.
[[nodiscard]] bool copy_content(const Fd& from, const Fd& to);

// Whether such an error says that a path no longer leads to what it did.
constexpr bool is_gone(int error) { return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ESTALE; }

// Tells one file from every other that exists at the same time.
struct FileId {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  FileId() = default;
  explicit FileId(const struct statx& status)
      : device(std::uint64_t{status.stx_dev_major} << 32 | status.stx_dev_minor), inode(status.stx_ino) {}
  auto operator<=>(const FileId&) const = default;
};

constexpr std::int64_t nanoseconds_of(const statx_timestamp& time) {
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

[[nodiscard]] std::string link_to(int fd);  // Its name in /proc.
// Only a mount of our own namespace can be copied, so an inherited file has to be found again by its name.
[[nodiscard]] Fd find_again(int fd, const struct stat& status);
[[nodiscard]] std::optional<std::string> read_link(const std::string& path, int directory = AT_FDCWD);

}  // namespace srt::launcher
