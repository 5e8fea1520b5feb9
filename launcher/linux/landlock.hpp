#pragma once

#include "base/fd.hpp"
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

// From inside the new root. It is closed if Landlock has no duty.
[[nodiscard]] Result<Fd> make_landlock_ruleset(const Plan& plan, const LandlockDuties& duties);
// Restricts this process, and allocates nothing. False, with errno set, on failure.
[[nodiscard]] bool apply_landlock(const Fd& ruleset);

}  // namespace srt::launcher
