#pragma once

#include <string>

#include "base/error.hpp"

// The descriptors and pipes that the caller hands to the launcher.
namespace srt::launcher {

// Fills closed streams with /dev/null, lest a descriptor of ours take their place, and refuses any kind that could lead
// out of the sandbox.
[[nodiscard]] Result<> check_standard_streams();

[[nodiscard]] std::string path_of_descriptor(int fd);  // Empty if it has none.

[[nodiscard]] bool is_pipe(const std::string& path);

// Call it before anything is opened, or a descriptor of ours could pass for the caller's.
[[nodiscard]] Result<> check_control_descriptor(int fd);

}  // namespace srt::launcher
