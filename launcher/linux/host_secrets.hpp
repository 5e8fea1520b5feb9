#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Keeps this process and its forks out of core dumps and debuggers, and wipes the variables that the settings name
// from what /proc shows of it. Call it after observe_caller().
[[nodiscard]] Result<> prepare_for_secrets(const CredentialSettings& credentials);

[[nodiscard]] SecretSource host_secret_source();

[[nodiscard]] Result<std::string> read_sentinel_key(const std::string& path);

}  // namespace srt::launcher
