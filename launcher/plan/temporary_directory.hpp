#pragma once

#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"
#include "launcher/rules/resolver.hpp"

namespace srt::launcher {

// Each costs a launch one mount, where the host has no temporary directory for us.
inline constexpr std::size_t max_entries_beside_temporary = 1000;

// The host's `default_temporary_directory`, if it is ours to share and is not to lie in `scratch` space.
[[nodiscard]] std::optional<Rule> shared_temporary_directory(const std::vector<Rule>& roots,
                                                             std::span<const Rule> scratch, const Caller& caller,
                                                             const Files& files);

// Failing that, and once `rules` has all of allowWrite. It adds none that would need a name on the host.
void add_private_temporary_directory(std::span<const Rule> scratch, const Caller& caller, const Files& files,
                                     RuleResolver& rules);

// The command's TMPDIR, where its writes are confined.
[[nodiscard]] std::string temporary_directory(const Caller& caller, const Files& files, const FilePlan& plan);

}  // namespace srt::launcher
