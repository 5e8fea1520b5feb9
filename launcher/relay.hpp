#pragma once

#include <string_view>

#include "base/error.hpp"

namespace srt::launcher {

// ssh's ProxyCommand: joins stdin and stdout to HOST:PORT, through the proxy of the sandbox that we are in.
[[nodiscard]] Result<> relay_standard_streams(std::string_view destination);

}  // namespace srt::launcher
