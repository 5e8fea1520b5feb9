#pragma once

#include "launcher/linux/failure.hpp"
#include "launcher/supervisor/launch.hpp"
#include "launcher/supervisor/proxy_link.hpp"

namespace srt::launcher {

// Runs the command in a sandbox, staying outside it. Returns its exit status once all is cleared away. Only the
// children's copies of `launch` are changed.
[[nodiscard]] OrFailure<int> supervise(Launch& launch, ProxyLink to_shared_proxy);

// Starts the launch's own proxy with nothing to serve, for its warnings and its objections.
[[nodiscard]] Result<> try_own_proxy(const Launch& launch);

}  // namespace srt::launcher
