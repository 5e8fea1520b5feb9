#pragma once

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
[[nodiscard]] bool is_on_read_only_mount(int fd);

[[nodiscard]] std::string link_to(int fd);  // Its name in /proc.
[[nodiscard]] std::optional<std::string> read_link(const std::string& path);

}  // namespace srt::launcher
