#pragma once

#include "launcher/plan/plan.hpp"
#include "launcher/rules/resolver.hpp"

// What holds whatever the settings say: the rules on the launcher's own files, and on the kernel's.
namespace srt::launcher {

[[nodiscard]] Result<> add_own_rules(const Caller& caller, const Files& files, RuleResolver& rules);

// A mount keeps a name in place only against its own namespace, and a nested one can shed all of ours. Fails if that
// would expose a file that later launches trust, and warns of any other guard that it weakens.
[[nodiscard]] Result<> check_nesting(Plan& plan, const FilesystemSettings& settings, const Caller& caller,
                                     const Files& files, const RuleResolver& rules);

}  // namespace srt::launcher
