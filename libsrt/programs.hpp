#pragma once

#include <srt/srt.hpp>

#include "base/error.hpp"

namespace srt::library {

// Both as absolute paths. They are never sought on PATH, which a command may have stocked.
[[nodiscard]] Result<SandboxPrograms> find_programs(const SandboxPrograms& chosen);

[[nodiscard]] DependencyReport examine_host(const SandboxPrograms& chosen);

}  // namespace srt::library
