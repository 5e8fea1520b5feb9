#pragma once

#include <cstdint>

#include "base/fd.hpp"

namespace srt::launcher {

// In this process's network namespace, whose loopback must be up, sends TCP for any other address to `port`, and makes
// other protocols fail. Keep the result for as long as is convenient: to close it now would wait out an RCU grace
// period, which takes longer than a whole launch.
[[nodiscard]] Result<Fd> redirect_connections(std::uint16_t port);

}  // namespace srt::launcher
