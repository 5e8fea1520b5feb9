#pragma once

#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

// What a user would want to know of their file lists before they rely on them. `rules` are those in force.
namespace srt::launcher {

struct IdleEntry {
  std::string_view list;
  PathEntry entry;
  std::string reason;
};

// Those that grant or deny nothing.
[[nodiscard]] std::vector<IdleEntry> idle_entries(const FilesystemSettings& lists, const Caller& caller,
                                                  const FilePlan& plan, const PathRules& rules, const Files& files);

}  // namespace srt::launcher
