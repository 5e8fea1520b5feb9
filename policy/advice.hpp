#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/settings/settings.hpp"

namespace srt {

// What is valid in these settings, and probably not what was meant. Each line begins with its key.
[[nodiscard]] std::vector<std::string> advise_on(const Settings& settings);

// Where a listener with this address listens, if that can be told without a lookup.
[[nodiscard]] std::optional<Endpoint> listening_endpoint(std::string_view address);

}  // namespace srt
