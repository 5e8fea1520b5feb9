#pragma once

#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

// What git makes of the sandbox's view of a work tree.
namespace srt::launcher {

// The nearest directory, from this one up, that has a `.git`.
[[nodiscard]] std::optional<std::string_view> top_of_work_tree(std::string_view directory, const Files& files);

// Whether git, looking upwards for the repository, would stop at the edge of a file system of our making.
[[nodiscard]] bool has_border_below_repository(const Plan& plan, const Files& files);

// Keeps git from committing the deletion of what is hidden, or warns that it may.
void keep_tracked_files(Plan& plan, const Files& files);

// A warning for each file that a read pattern hides and that git probably tracks, since git then fails.
[[nodiscard]] std::vector<std::string> warn_of_hidden_tracked_files(const Plan& plan, const Files& files);

}  // namespace srt::launcher
