#include "proxy/limits.hpp"

#include <algorithm>

namespace srt {

Limits Limits::for_descriptors(std::size_t descriptors, std::size_t workers) {
  const std::size_t fixed = 24 + 8 * workers;  // Listeners, loops, resolver sockets.
  const std::size_t available = descriptors - std::min(descriptors, fixed);
  const std::size_t spare = available / 8;
  return {
      .connections = std::max<std::size_t>((available - spare) / 2, 1),  // Each may need an origin connection too.
      .idle_origins_per_worker = std::min<std::size_t>(spare / workers / 2, 1024),
      .pipes_per_worker = std::min<std::size_t>(spare / workers / 4, 32),
  };
}

}  // namespace srt
