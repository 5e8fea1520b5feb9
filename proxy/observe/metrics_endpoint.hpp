#pragma once

#include <functional>
#include <string>

#include "base/fd.hpp"
#include "proxy/io/loop.hpp"

namespace srt {

struct StatusPages {
  std::function<std::string()> metrics;
  const bool& ready;
};

// Answers one request for /metrics, /healthz or /readyz, and closes the connection.
Task<> serve_metrics(Loop& loop, Fd client, const StatusPages& pages);

}  // namespace srt
