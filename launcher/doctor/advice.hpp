#pragma once

#include <string>
#include <vector>

#include "launcher/linux/failure.hpp"

namespace srt::launcher {

// What is known to keep a sandbox from being set up.
struct Restrictions {
  std::string kernel_release;
  std::vector<std::string> zero_limits;  // Such as user.max_user_namespaces.
  bool user_namespaces_need_root = false;
  bool apparmor_restricts = false;
  bool has_seccomp_filter = false;
  std::string program;  // The launcher's path, for an AppArmor profile.
};

// The likely causes of a failed step and their cures, a line each. Empty if the kernel is not to blame.
[[nodiscard]] std::string advice_on(const Failure& failure, const Restrictions& host);

}  // namespace srt::launcher
