#pragma once

#include <sys/stat.h>

#include <span>
#include <string>
#include <string_view>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// A sticky bit that has no effect marks a socket as ours. Files and directories are known by a fixed time of change.
inline constexpr mode_t socket_stand_in_mode = S_IFSOCK | S_ISVTX;

// Whether `path`, whose own status is given, is a stand-in that nobody has put to real use.
[[nodiscard]] bool is_stand_in(int directory, const std::string& path, const struct statx& status);

// Also succeeds if the name is taken. The directory must be one that a StandInKeeper will clear.
[[nodiscard]] bool create_stand_in(int directory, const std::string& name, StandIn::Shape shape);

// Removes every stand-in from an open directory: those of other sandboxes too, and any that a power cut left.
// `planned` are ours, and count only if the directory's `path` is known.
void clear_stand_ins(int directory, std::string_view path, std::span<const StandIn> planned);

}  // namespace srt::launcher
