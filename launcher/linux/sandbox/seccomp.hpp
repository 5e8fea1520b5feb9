#pragma once

#include "base/error.hpp"

namespace srt::launcher {

// Each opens something that the filter otherwise refuses.
struct SyscallExceptions {
  bool unix_sockets = false;
  bool namespaces = false;
  bool signal_own_group = false;
};

[[nodiscard]] Result<> apply_seccomp(const SyscallExceptions& allowed);

}  // namespace srt::launcher
