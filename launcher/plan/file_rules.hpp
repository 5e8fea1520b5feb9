#pragma once

#include "launcher/plan/credentials.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Fills in `plan.files` and `plan.unix_sockets`, and adds to `plan.warnings`.
[[nodiscard]] Result<> plan_files(Plan& plan, const Settings& settings, const Caller& caller, const Files& files,
                                  CredentialPlanner& credentials);

}  // namespace srt::launcher
