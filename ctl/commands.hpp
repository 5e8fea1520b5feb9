#pragma once

#include "base/command.hpp"

namespace srt::ctl {

inline constexpr int refused_by_proxy = -1;  // The code of such an error.

[[nodiscard]] std::vector<Command> workload_commands();
[[nodiscard]] std::vector<Command> token_commands();

}  // namespace srt::ctl
