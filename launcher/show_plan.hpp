#pragma once

#include "launcher/options.hpp"
#include "launcher/plan/plan.hpp"
#include "policy/settings/load.hpp"

namespace srt::launcher {

// What --dry-run prints, with its warnings. For any other action it is a debugging message.
[[nodiscard]] Result<> show_plan(const Plan& plan, const LoadedSettings& loaded, const Caller& caller,
                                 Options::Action action);

}  // namespace srt::launcher
