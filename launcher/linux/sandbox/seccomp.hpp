#pragma once

#include <linux/filter.h>

#include <span>
#include <vector>

#include "base/error.hpp"

namespace srt::launcher {

// Each opens something that the filter otherwise refuses.
struct SyscallExceptions {
  bool unix_sockets = false;
  bool namespaces = false;
  bool signal_own_group = false;
  bool bypass_broker = true;  // Calls that would change files unseen by the broker, or that it would undermine.
};

[[nodiscard]] Result<std::vector<sock_filter>> compile_refusals(const SyscallExceptions& allowed);
// Allocates nothing. False, with errno set, on failure.
[[nodiscard]] bool apply_refusals(std::span<sock_filter> program);

}  // namespace srt::launcher
