#pragma once

#include <linux/capability.h>
#include <sys/types.h>

#include <array>

#include "base/error.hpp"

namespace srt::launcher {

// While this lives, file permissions apply to root as they will to the command.
class LoweredCapabilities {
 public:
  LoweredCapabilities();
  LoweredCapabilities(const LoweredCapabilities&) = delete;
  LoweredCapabilities& operator=(const LoweredCapabilities&) = delete;
  ~LoweredCapabilities();

 private:
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> saved_{};
};

// Gives this process, in its new user namespace, the ids that it had outside. It is dumpable afterwards.
[[nodiscard]] Result<> keep_identity(uid_t user, gid_t group);

// For good, and for all descendants. False, with errno set, on failure.
[[nodiscard]] bool drop_privileges();

// Leaves this thread no capability but that of looking into other processes, in effect or in reserve.
bool keep_only_tracing(bool is_effective);

}  // namespace srt::launcher
