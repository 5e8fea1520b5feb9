#pragma once

#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"
#include "launcher/rules/resolver.hpp"

namespace srt::launcher {

// Makes `roots` writable, and `default_temporary_directory` too: the host's if it is ours to share, or a private one.
// It needs neither if it is to lie in `scratch` space.
void allow_writes_and_temporary_files(std::vector<Rule> roots, std::span<const Rule> scratch, const Caller& caller,
                                      const Files& files, RuleResolver& rules);

// The command's TMPDIR, where its writes are confined.
[[nodiscard]] std::string temporary_directory(const Caller& caller, const Files& files, const FilePlan& plan);

}  // namespace srt::launcher
