#pragma once

#include <string>

#include "base/error.hpp"

namespace srt::ctl {

// Adds a host to allowedDomains in a settings file, which it makes if there is none. The file is replaced in one step.
[[nodiscard]] Result<> save_allowed_domain(const std::string& path, const std::string& host);

}  // namespace srt::ctl
