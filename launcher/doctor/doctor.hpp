#pragma once

#include <string>

#include "launcher/linux/failure.hpp"

namespace srt::launcher {

// Tries each kernel feature and prints the findings on stdout. Returns 0 if a sandbox can run here.
[[nodiscard]] Result<int> run_doctor();

// The cause and the cure of a failure to set up a sandbox on this machine, as lines. May be empty.
[[nodiscard]] std::string diagnose(const Failure& failure);

}  // namespace srt::launcher
