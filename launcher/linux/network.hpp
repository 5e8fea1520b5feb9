#pragma once

#include <vector>

#include "base/fd.hpp"

namespace srt::launcher {

// Brings up the loopback of this process's new network namespace, and returns the HTTP and SOCKS listeners on it.
[[nodiscard]] Result<std::vector<Fd>> open_proxy_ports();

}  // namespace srt::launcher
