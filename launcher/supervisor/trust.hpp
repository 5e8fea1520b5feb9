#pragma once

#include <string_view>
#include <vector>

#include "base/fd.hpp"
#include "launcher/plan/certificates.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Those of the system and of the caller's variables.
[[nodiscard]] TrustBundle hosts_roots(const ProxyPlan& proxy);

// The contents of `trust_paths`, in that order, as files that exist only in memory.
[[nodiscard]] Result<std::vector<Fd>> make_trust_files(const ProxyPlan& proxy, std::string_view ca_chain,
                                                       const TrustBundle& roots);

}  // namespace srt::launcher
