#pragma once

#include <string>
#include <vector>

#include "policy/settings/settings.hpp"

namespace srt {

// What is valid in these settings, and probably not what was meant. Each line begins with its key. A shared
// proxy may terminate TLS whatever they say.
[[nodiscard]] std::vector<std::string> advise_on(const Settings& settings, bool has_tls_terminated = false);

}  // namespace srt
