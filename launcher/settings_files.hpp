#pragma once

#include "launcher/options.hpp"
#include "launcher/plan/plan.hpp"
#include "policy/settings/load.hpp"

namespace srt::launcher {

// The settings file with its profiles and the flags. Also notes in `caller` the files that a command must not change or
// read.
[[nodiscard]] Result<LoadedSettings> find_settings(const Options& options, Caller& caller);

}  // namespace srt::launcher
