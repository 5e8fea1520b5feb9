#pragma once

#include <vector>

#include "launcher/linux/call_filter.hpp"

namespace srt::launcher {

// Each opens something that the filter otherwise refuses.
struct SyscallExceptions {
  bool unix_sockets = false;
  bool namespaces = false;
  bool signal_own_group = false;
  bool bypass_broker = true;  // Calls that would change files unseen by the broker, or that it would undermine.
};

[[nodiscard]] std::vector<CallRule> refusals(const SyscallExceptions& allowed);

}  // namespace srt::launcher
