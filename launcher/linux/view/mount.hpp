#pragma once

#include <sys/mount.h>

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "base/fd.hpp"

// The descriptor-based mount calls. Each takes the result of the one before, and passes a failure on with errno
// intact, so a chain needs one check.
namespace srt::launcher {

inline constexpr unsigned writable_mount = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
inline constexpr unsigned read_only_mount = writable_mount | MOUNT_ATTR_RDONLY;
inline constexpr unsigned device_mount = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY;  // Takes writes.

// Adds these MOUNT_ATTR_* to a mount and to those below it.
[[nodiscard]] bool set_attributes(const Fd& tree, std::uint64_t attributes);

// A detached copy of `source` and the mounts below it, with `attributes` added.
[[nodiscard]] Fd copy_tree(const Fd& source, std::uint64_t attributes);

// Of the host's, which our namespace may not look under.
[[nodiscard]] bool has_mounts_below(const Fd& directory);

// An option with a null value is a flag.
[[nodiscard]] Fd new_filesystem(const char* type, unsigned attributes,
                                std::initializer_list<std::pair<const char*, const char*>> options = {});

[[nodiscard]] bool attach(const Fd& tree, const Fd& target);
// Under the mount whose root `target` is. It needs Linux 6.5.
[[nodiscard]] bool attach_beneath(const Fd& tree, const Fd& target);

}  // namespace srt::launcher
