#pragma once

#include <span>

namespace srt {

// `srt-proxy ca`, which creates a certificate authority. `arguments` starts with "ca". Returns the exit status.
[[nodiscard]] int run_ca_command(std::span<char*> arguments);

}  // namespace srt
