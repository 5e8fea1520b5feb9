#pragma once

#include <span>

#include "base/fd.hpp"
#include "launcher/linux/sandbox/scaffold.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Builds the planned view of the files in this process's new mount namespace, makes it the root and enters the
// working directory. The stand-ins must be in place.
[[nodiscard]] Result<> enter_new_root(const Plan& plan, Scaffold& scaffold, std::span<const Fd> trust_files);

}  // namespace srt::launcher
