#pragma once

#include <string>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

[[nodiscard]] Result<Caller> observe_caller();

// Keeps this process and its forks out of core dumps and debuggers, and wipes the variables that the settings name
// from what /proc shows of it. Call it after observe_caller().
[[nodiscard]] Result<> prepare_for_secrets(const CredentialSettings& credentials);

[[nodiscard]] SecretSource host_secret_source();

[[nodiscard]] Result<std::string> own_program();

// Beside the launcher, as installed or as built; never on PATH, which a command may have stocked. Empty if absent.
[[nodiscard]] std::string find_proxy(const std::string& launcher_program);

// Fills closed streams with /dev/null, lest a descriptor of ours take their place, and refuses any kind that could lead
// out of the sandbox.
[[nodiscard]] Result<> check_standard_streams();

[[nodiscard]] std::string path_of_descriptor(int fd);  // Empty if it has none.

[[nodiscard]] bool is_pipe(const std::string& path);

// Call it before anything is opened, or a descriptor of ours could pass for the caller's.
[[nodiscard]] Result<> check_control_descriptor(int fd);

}  // namespace srt::launcher
