#pragma once

#include <string>
#include <string_view>

namespace srt {

// Makes text from a client or a settings file safe in a line of output: each run of control or invisible characters
// becomes a space, `<` and `>` go, the ends are trimmed, and at most `max_characters` are kept.
[[nodiscard]] std::string cleaned(std::string_view text, std::size_t max_characters = std::string::npos);

// Only the first and the last of those steps.
[[nodiscard]] std::string without_controls(std::string_view text, std::size_t max_characters = std::string::npos);

// A record that something was refused. It explains, and never decides.
struct Violation {
  std::string kind;    // `network-outbound`, `http-request`, ...
  std::string target;  // `HOST:PORT`, `METHOD URL`, ...
  std::string reason;
  std::string rule;  // The settings entry that decided, if one did.
  std::string call;  // Only for a write: the system call, which stands for the kind in the line.

  [[nodiscard]] static Violation of_write(std::string_view call, std::string path, std::string rule);
  [[nodiscard]] std::string line() const;  // `deny KIND TARGET (REASON)`, cleaned.
};

}  // namespace srt
