#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace srt::ctl {

// The text of a settings file, with `host` first in network.allowedDomains. Comments, layout and all else stay, but
// UTF-16 becomes UTF-8.
[[nodiscard]] Result<std::string> with_allowed_domain(std::string_view bytes, std::string_view file_name,
                                                      const std::string& host);

}  // namespace srt::ctl
