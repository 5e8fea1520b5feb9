#include "launcher/linux/privileges.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.hpp"

namespace srt::launcher {
namespace {

using Capabilities = std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3>;

bool exchange(long call, Capabilities& capabilities) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  return syscall(call, &header, capabilities.data()) == 0;
}

bool write_to(const char* path, std::string_view text) {
  const Fd file(open(path, O_WRONLY | O_CLOEXEC));
  return file && write(file.get(), text.data(), text.size()) >= 0;
}

}  // namespace

// Should this fail, the plan names paths that the sandbox cannot reach, and the launch stops there.
LoweredCapabilities::LoweredCapabilities() {
  exchange(SYS_capget, saved_);
  Capabilities lowered = saved_;
  for (auto& word : lowered) word.effective = 0;
  exchange(SYS_capset, lowered);
}

LoweredCapabilities::~LoweredCapabilities() { exchange(SYS_capset, saved_); }

Result<> keep_identity(uid_t user, gid_t group) {
  prctl(PR_SET_DUMPABLE, 1);  // A launcher with secrets is not, and its files in /proc are then root's.
  if (write_to("/proc/self/setgroups", "deny") && write_to("/proc/self/gid_map", fmt::format("{0} {0} 1", group)) &&
      write_to("/proc/self/uid_map", fmt::format("{0} {0} 1", user))) {
    return {};
  }
  return fail_errno("cannot map the user into the sandbox (does AppArmor restrict user namespaces?)");
}

bool drop_privileges() {
  unsigned long capability = 0;
  while (prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0) ++capability;
  const bool passed_the_last = errno == EINVAL;
  Capabilities none{};
  return passed_the_last && exchange(SYS_capset, none) && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

bool keep_only_tracing(bool is_effective) {
  constexpr std::uint32_t tracing = CAP_TO_MASK(CAP_SYS_PTRACE);
  Capabilities capabilities{{{.effective = is_effective ? tracing : 0, .permitted = tracing}}};
  return exchange(SYS_capset, capabilities);
}

}  // namespace srt::launcher
