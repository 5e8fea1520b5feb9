#include "proxy/os/confinement.hpp"

#include <seccomp.h>
#include <sys/prctl.h>

#include <memory>

namespace srt {

Result<> forbid_core_dumps() {
  return ::prctl(PR_SET_DUMPABLE, 0) == 0 ? Result<>() : fail_errno("cannot forbid core dumps");
}

Result<> confine_this_process() {
  if (auto forbidden = forbid_core_dumps(); !forbidden) return forbidden;

  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  // Another ABI numbers its calls differently, and would slip past every rule.
  int status = filter ? seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) : -ENOMEM;
  for (const auto attribute : {SCMP_FLTATR_CTL_NNP, SCMP_FLTATR_CTL_TSYNC, SCMP_FLTATR_API_SYSRAWRC}) {
    if (status == 0) status = seccomp_attr_set(filter.get(), attribute, 1);
  }
  for (const int call : {SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv),
                         SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd)}) {
    if (status == 0) status = seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 0);
  }
  if (status == 0) status = seccomp_load(filter.get());
  return status == 0 ? Result<>() : fail("cannot install the seccomp filter: {}", errno_text(-status));
}

}  // namespace srt
