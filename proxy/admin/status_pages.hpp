#pragma once

#include <functional>
#include <string>

#include "base/fd.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/io/stream.hpp"

namespace srt {

struct StatusPages {
  std::function<std::string()> metrics;
  const bool& ready;
};

// Answers one request for /metrics, /healthz or /readyz, and closes the connection.
Task<> serve_status(std::unique_ptr<Stream> client, const StatusPages& pages);

}  // namespace srt
