#pragma once

#include <optional>
#include <span>
#include <vector>

#include "policy/host_pattern.hpp"

namespace srt {

// Where a secret goes that has no injectHosts: to the one name that is allowed, or with no name to the one address, on
// any port. The list is empty if nothing is allowed. There is no answer if it would be a guess.
[[nodiscard]] std::optional<std::vector<HostPattern>> default_inject_hosts(std::span<const HostPattern> allowed);

}  // namespace srt
