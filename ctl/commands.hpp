#pragma once

#include "base/command.hpp"

namespace srt::ctl {

inline constexpr int refused_by_peer = -1;  // The code of an error that a proxy or a launcher gave.

[[nodiscard]] std::vector<Command> sandbox_commands();
[[nodiscard]] Command approve_command();
[[nodiscard]] Command suggest_command();
[[nodiscard]] std::vector<Command> workload_commands();
[[nodiscard]] std::vector<Command> token_commands();

}  // namespace srt::ctl
