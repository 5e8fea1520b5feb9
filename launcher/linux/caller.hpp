#pragma once

#include <string>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

[[nodiscard]] Result<Caller> observe_caller();

// The part of that which takes no trial of the kernel.
struct Surroundings {
  std::string directory;
  std::string home;
  std::vector<std::string> environment;
};
[[nodiscard]] Result<Surroundings> observe_surroundings();

[[nodiscard]] Result<std::string> own_program();

// Beside the launcher, as installed or as built; never on PATH, which a command may have stocked. Empty if absent.
[[nodiscard]] std::string find_proxy(const std::string& launcher_program);

}  // namespace srt::launcher
