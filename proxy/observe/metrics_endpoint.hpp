#pragma once

#include "base/fd.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/observe/metrics.hpp"

namespace srt {

// Answers one request for /metrics or /healthz, and closes the connection.
Task<> serve_metrics(Loop& loop, Fd client, const Metrics& metrics);

}  // namespace srt
