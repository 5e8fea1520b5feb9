#pragma once

#include <string>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

[[nodiscard]] Result<Caller> observe_caller();

[[nodiscard]] Result<std::string> own_program();

// Beside the launcher, as installed or as built; never on PATH, which a command may have stocked. Empty if absent.
[[nodiscard]] std::string find_proxy(const std::string& launcher_program);

}  // namespace srt::launcher
