#pragma once

#include "launcher/linux/failure.hpp"
#include "launcher/linux/view/mirrors.hpp"

namespace srt::launcher {

// What was opened before any mount of ours could cover it.
struct HostPlaces {
  const Fd& root;
  const Fd& dev;
  const Fd& terminal;  // May be closed.
};

// The terminal that a standard stream can both read and write, if there is one, as a path in this mount namespace.
[[nodiscard]] Fd find_terminal();

// Mounts the planned regions into a new `root`, makes that this process's and enters the working directory.
[[nodiscard]] OrFailure<> enter_new_root(const Plan& plan, HostPlaces host, Scaffold& scaffold, Mirrors& mirrors,
                                         Fd& root);

}  // namespace srt::launcher
