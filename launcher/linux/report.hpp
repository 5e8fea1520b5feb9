#pragma once

#include <unistd.h>

#include <string_view>
#include <tuple>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "policy/settings/report.hpp"

// Everything the launcher says goes to stderr, since stdout is the command's.
namespace srt::launcher {

inline constexpr int launch_failed = 1;

// Messages quote arguments and the names of files, which must not get to steer a terminal.
inline void print_lines(std::string_view prefix, std::string_view text) {
  for (const std::string_view line : split(text, '\n')) {
    std::ignore = write_all(STDERR_FILENO, fmt::format("{}{}\n", prefix, schema::printable(line, line.size())));
  }
}

inline void report(std::string_view text) { print_lines("srt-launch: ", text); }
inline void report_warning(std::string_view text) { print_lines("srt-launch: warning: ", text); }
inline void report_debug(std::string_view text) { print_lines("[SandboxDebug] ", text); }

// For a process that can only end. Returns the exit status that goes with it.
[[nodiscard]] inline int give_up(const Error& error) {
  report(error.message);
  return launch_failed;
}

}  // namespace srt::launcher
