#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "launcher/plan/plan.hpp"

// Foretells whether the sandbox will refuse a change. The answer goes into reports, and decides nothing.
namespace srt::launcher {

enum class Change : std::uint8_t {
  write,            // To the content of a file that exists.
  write_or_create,  // The same, making it if need be.
  create,           // A name that must not exist.
  remove,           // Also by renaming.
  replace,          // A name, whether or not it exists.
  alter,            // Mode, owner, times, extended attributes or the number of links.
};

struct WriteAttempt {
  Change change;
  std::string path;  // Absolute, and otherwise as the command spelt it.
  bool follows_link = false;
};

struct RefusedWrite {
  std::string path;  // With `.` and `..` folded.
  std::string rule;
};

// `files` are as the command sees them. A call that would fail or do nothing outside the sandbox too, such as making a
// directory that exists, is not refused.
[[nodiscard]] std::optional<RefusedWrite> judge_write(const WriteAttempt& attempt, const FilePlan& plan,
                                                      const Files& files);

}  // namespace srt::launcher
