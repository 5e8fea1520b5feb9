#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// What this kernel's Landlock can do.
struct LandlockFeatures {
  bool files = false;  // ABI 1 does not count: it forbids most renames.
  bool truncation = false;
  bool signals = false;
  bool unix_sockets = false;
};

[[nodiscard]] LandlockFeatures landlock_features();

// What Landlock takes on, given this kernel and the plan. Mounts and seccomp do without it where it takes on nothing.
struct LandlockDuties {
  bool writes = false;  // Reaches what a read-only mount does not: host FIFOs, and files reopened through /proc.
  bool truncation = false;
  bool unix_sockets = false;
  bool signals = false;
};

[[nodiscard]] LandlockDuties landlock_duties(const Plan& plan);

// Restricts this process, which is inside the new root.
[[nodiscard]] Result<> apply_landlock(const Plan& plan, const LandlockDuties& duties);

}  // namespace srt::launcher
