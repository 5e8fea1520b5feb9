#pragma once

#include "launcher/linux/launch.hpp"
#include "launcher/linux/proxy/proxy_link.hpp"

namespace srt::launcher {

// Runs the command in a sandbox, staying outside it. Returns its exit status once all is cleared away.
[[nodiscard]] Result<int> supervise(const Launch& launch, ProxyLink to_shared_proxy);

}  // namespace srt::launcher
