#pragma once

#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

// A plan as --dry-run shows it. These look at the files once more, since a launch leaves much of that to the broker.
namespace srt::launcher {

// All the rules, with `files` as they are: those that the broker holds too, and what their patterns match.
[[nodiscard]] PathRules rules_in_force(const FilePlan& plan, const Files& files);
// Where access changes under such rules, in tree order.
[[nodiscard]] std::vector<Region> regions_of(const FilePlan& plan, const PathRules& rules);

[[nodiscard]] std::vector<std::string> describe(const Plan& plan, const PathRules& rules);  // One line for each fact.
[[nodiscard]] std::string plan_line(std::string_view label, std::string_view text);

}  // namespace srt::launcher
