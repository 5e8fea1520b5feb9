#pragma once

#include "launcher/linux/messages.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// The process that changes files for the command. It joins the sandbox's user and mount namespaces and not that of its
// processes, so it sees what the command sees, and the command cannot see it. It ends with the last of them.
[[noreturn]] void run_broker(const Plan& plan, Channel init, Channel supervisor);

}  // namespace srt::launcher
