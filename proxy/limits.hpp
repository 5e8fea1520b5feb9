#pragma once

#include <chrono>
#include <cstddef>

#include "base/units.hpp"

namespace srt {

using Duration = std::chrono::milliseconds;
using namespace std::chrono_literals;

// How long the proxy waits, and how many descriptors it spends on what. srt-proxy(1) states each figure.
struct Limits {
  Duration head = 10s;        // For a whole request head, or a whole SOCKS request.
  Duration keep_alive = 6s;   // Between a response and the next request.
  Duration dial = 30s;        // For the lookup and the connection together.
  Duration stall = 300s;      // For an unfinished upload, or unread output, to move.
  Duration abandoned = 30s;   // For a response to move once its client has half-closed.
  Duration idle_tunnel = 1h;  // For a tunnel to carry anything.
  Duration idle_origin = 4s;  // In the pool: less than the 5 s after which common servers hang up.
  Duration linger = 2s;       // For a client to stop sending, after our last answer.
  Duration stop = 1s;         // For open connections to finish when the proxy stops.

  std::size_t buffered_bytes = 256 * mib;  // Of request bodies that are gathered to be measured or signed.

  std::size_t connections = 0;
  std::size_t idle_origins_per_worker = 0;
  std::size_t pipes_per_worker = 0;

  // Shares out a budget of open files.
  [[nodiscard]] static Limits for_descriptors(std::size_t descriptors, std::size_t workers);
};

}  // namespace srt
