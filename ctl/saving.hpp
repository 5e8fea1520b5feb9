#pragma once

#include <string>

#include "control/console_messages.hpp"

namespace srt::ctl {

// Adds a host to allowedDomains in a settings file, which it makes if there is none.
[[nodiscard]] Result<> save_allowed_domain(const control::SandboxFacts& sandbox, const std::string& host);

}  // namespace srt::ctl
