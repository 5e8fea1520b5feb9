#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/violation.hpp"

// Whose violations they are, which of them count, and how they are shown.
namespace srt {

struct Attribution {
  std::string key;   // The first 100 characters of the command's id, or of the command if it has none.
  std::string text;  // What to call the command.

  [[nodiscard]] static std::string key_of(std::string_view name);
  [[nodiscard]] static Attribution of(std::string_view command, const std::optional<std::string>& id,
                                      const std::optional<std::string>& text);
};

// `ignoreViolations`: from a part of a command's text, or `*`, to parts of the paths and lines to keep quiet about.
using IgnoreLists = std::map<std::string, std::vector<std::string>>;

[[nodiscard]] bool is_ignored(const Violation& violation, const Attribution& command, const IgnoreLists& lists);

// What is to follow the standard error of a command whose violations have these lines; empty if there are none.
[[nodiscard]] std::string annotation_of(const std::vector<std::string>& lines);

struct ViolationRecord {
  Violation violation;
  Attribution command;
  std::chrono::system_clock::time_point time;

  [[nodiscard]] std::string json_line() const;  // With its newline.
};

}  // namespace srt
