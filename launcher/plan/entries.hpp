#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Everything that one entry of a file list can mean.
struct Readings {
  struct Pattern {
    std::string directory;  // As spelt; it may hold links.
    std::string text;
  };
  std::optional<std::string> path;  // Absolute, as spelt.
  std::vector<Pattern> patterns;
};

// How an entry is named in plans and violations.
[[nodiscard]] inline std::string entry_origin(std::string_view list, const PathEntry& entry) {
  return fmt::format("{} {}", list, entry.text);
}

enum class Effect : std::uint8_t { allow, deny };

[[nodiscard]] Result<Readings> read_entry(const PathEntry& entry, Effect effect, const Caller& caller,
                                          const Files& files);

}  // namespace srt::launcher
