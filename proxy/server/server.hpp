#pragma once

#include "base/error.hpp"
#include "proxy/server/options.hpp"

namespace srt {

// Serves until told to stop. An error means that no client was served.
[[nodiscard]] Result<> run_server(const Options& options, char* const* argv);

}  // namespace srt
