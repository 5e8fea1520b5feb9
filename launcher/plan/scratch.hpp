#pragma once

#include <span>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// The entries of filesystem.scratch as rules, less those that allowWrite overrides.
[[nodiscard]] Result<std::vector<Rule>> scratch_rules(const FilesystemSettings& lists,
                                                      std::span<const Rule> writable_roots, const Caller& caller,
                                                      const Files& files);

// Call it once the resolver has the other lists.
void add_scratch(std::span<const Rule> scratch, const Files& files, RuleResolver& rules,
                 std::vector<std::string>& warnings);

// Fails if what `origin` allows in `directory` would be written to scratch space, and so be lost.
[[nodiscard]] Result<> check_is_kept(std::string_view origin, const std::string& directory, const PathRules& rules);

// Whether a write there would be lost, before the rules have been put together.
[[nodiscard]] bool lies_in_scratch(std::string_view path, std::span<const Rule> scratch,
                                   std::span<const Rule> writable_roots, const Files& files);

}  // namespace srt::launcher
