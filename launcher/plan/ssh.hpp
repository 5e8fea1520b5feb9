#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Leads ssh to the proxy, in ways that yield to the caller's own choice of an ssh command. The files and the
// environment must be planned.
void plan_ssh(Plan& plan, const NetworkSettings& network, const Caller& caller, const Files& files,
              const SecretSource& source);

}  // namespace srt::launcher
