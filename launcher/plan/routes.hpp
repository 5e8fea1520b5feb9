#pragma once

#include <string>
#include <vector>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// The lines that follow those of describe(): what the lists admit and refuse, and each way past them or past one of the
// proxy's checks. None holds a login.
[[nodiscard]] std::vector<std::string> describe_routes(const NetworkSettings& network, const Caller& caller);

}  // namespace srt::launcher
