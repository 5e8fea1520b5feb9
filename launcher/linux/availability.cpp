#include "launcher/linux/availability.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/landlock.hpp"

namespace srt::launcher {
namespace {

// The filter goes with the thread.
void* try_listening(void* answer) {
  sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const sock_fprog filter{1, &allow};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  const Fd listener(
      static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter)));
  *static_cast<int*>(answer) = listener ? 0 : errno;
  return nullptr;
}

bool may_look_into_processes() {
  char byte = 0;
  const iovec place{&byte, 1};
  const Fd self(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0)));
  const Fd copy(static_cast<int>(syscall(SYS_pidfd_getfd, self.get(), self.get(), 0)));
  return copy && process_vm_readv(getpid(), &place, 1, &place, 1, 0) == 1;
}

std::string obstacle_in_outer_filter() {
  int error = EAGAIN;
  pthread_t thread{};
  if (pthread_create(&thread, nullptr, try_listening, &error) == 0) pthread_join(thread, nullptr);
  if (error == EBUSY) return "another program already listens to this one's system calls";
  if (error != 0) return fmt::format("a seccomp listener is refused ({})", errno_text(error));
  return may_look_into_processes() ? "" : "a seccomp filter refuses process_vm_readv or pidfd_getfd";
}

}  // namespace

std::string obstacle_to_listening() {
  if (read_file("/proc/sys/kernel/yama/ptrace_scope", kib).value_or("").starts_with('3')) {
    return "the sysctl kernel.yama.ptrace_scope is 3";
  }
  if (read_link("/proc/self") != std::to_string(getpid())) return "/proc belongs to another PID namespace";
  return prctl(PR_GET_SECCOMP) > 0 ? obstacle_in_outer_filter() : "";
}

// The broker lets some calls go on, and only Landlock makes that safe.
std::string obstacle_to_broker() {
  if (!landlock_features().truncation) return "the kernel lacks Landlock ABI 3, which came with Linux 6.2";
  return obstacle_to_listening();
}

}  // namespace srt::launcher
