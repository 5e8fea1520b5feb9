#pragma once

#include <functional>

#include "base/fd.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/observe/metrics.hpp"

namespace srt {

// Offers each connection on `listener` to `take`, which moves from it unless there is no room. A connection for which
// there is no room, or no descriptor, is told so and closed. Runs until it is cancelled.
Task<> accept_connections(Loop& loop, Fd listener, Metrics& metrics, std::function<void(Fd&)> take);

}  // namespace srt
