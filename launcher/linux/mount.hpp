#pragma once

#include <sys/mount.h>
#include <sys/stat.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "base/fd.hpp"

// The descriptor-based mount calls. Each takes the result of the one before, and passes a failure on with errno
// intact, so a chain needs one check.
namespace srt::launcher {

inline constexpr unsigned writable_mount = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
inline constexpr unsigned read_only_mount = writable_mount | MOUNT_ATTR_RDONLY;
inline constexpr unsigned device_mount = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY;  // Takes writes.

// No name on the way may be a link, so a path that was swapped since it was planned fails to open. With O_PATH, the
// last name may be one, and is not followed.
[[nodiscard]] Fd open_without_links(int directory, const std::string& path, int flags);

// The same with O_PATH, and `path` taken from `tree` even if it is absolute.
[[nodiscard]] Fd at(const Fd& tree, std::string_view path);

[[nodiscard]] struct stat status_of(const Fd& file);  // All zero on failure.

// A detached copy of `source` and the mounts below it, with the MOUNT_ATTR_* in `attributes` added.
[[nodiscard]] Fd copy_tree(const Fd& source, std::uint64_t attributes);

[[nodiscard]] Fd new_filesystem(const char* type, unsigned attributes,
                                std::initializer_list<std::pair<const char*, const char*>> options = {});

[[nodiscard]] bool attach(const Fd& tree, const Fd& target);

}  // namespace srt::launcher
