#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Leads ssh to the proxy, in ways that yield to the caller's own choice of an ssh command. The files and the
// environment must be planned.
void plan_ssh(Plan& plan, const NetworkSettings& network, const Caller& caller, const Files& files,
              const SecretSource& source);

// For a network that turns out not to be transparent. Its directory belongs first on PATH. Nothing if there is no ssh.
[[nodiscard]] std::optional<Script> wrapper_for_ssh(const Plan& plan, const Files& files);

}  // namespace srt::launcher
