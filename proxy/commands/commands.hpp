#pragma once

#include "base/command.hpp"

namespace srt {

[[nodiscard]] Command ca_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command firewall_command();
[[nodiscard]] Command password_command();
[[nodiscard]] Command suggest_command();

}  // namespace srt
