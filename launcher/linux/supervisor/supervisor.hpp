#pragma once

#include "launcher/linux/launch.hpp"
#include "launcher/linux/proxy/proxy_link.hpp"

namespace srt::launcher {

// Runs the command in a sandbox, staying outside it. Returns its exit status once all is cleared away. Only init's
// copy of `launch` is changed.
[[nodiscard]] Result<int> supervise(Launch& launch, ProxyLink to_shared_proxy);

// Starts the launch's own proxy with nothing to serve, for its warnings and its objections.
[[nodiscard]] Result<> try_own_proxy(const Launch& launch);

}  // namespace srt::launcher
