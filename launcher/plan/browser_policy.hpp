#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Chromium and its kin read no variable for the roots that they trust, but they do read a policy. This links ours into
// the directory of policies of each that may be installed.
void link_browser_policy(const Files& files, RuleResolver& rules);

}  // namespace srt::launcher
