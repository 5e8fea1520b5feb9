#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Each entry of a mirror is a mount. One that has the denied name itself is worth many. Those above it matter only if
// the host replaces a whole directory.
inline constexpr std::size_t max_mirror_entries = 20'000;
inline constexpr std::size_t max_upper_mirror_entries = 1000;

// Works out the regions, mirrors, links, stand-ins and pins of `plan.files`, which has its rules already.
void plan_mounts(Plan& plan, const Resolution& resolution, const Files& files);

}  // namespace srt::launcher
