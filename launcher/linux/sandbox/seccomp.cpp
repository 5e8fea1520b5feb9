#include "launcher/linux/sandbox/seccomp.hpp"

#include <linux/btrfs.h>
#include <linux/fscrypt.h>
#include <linux/fsverity.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "base/fd.hpp"

namespace srt::launcher {
namespace {

constexpr std::uint32_t ioprio_who_pgrp = 2;  // <linux/ioprio.h> is not valid C++.

struct Refusal {
  int call;
  int error = EPERM;
  std::optional<scmp_arg_cmp> when;
};

// The kernel ignores the upper half of an int argument, so a comparison must too.
constexpr scmp_arg_cmp argument_is(unsigned index, std::uint32_t value, std::uint32_t mask = ~0U) {
  return {index, SCMP_CMP_MASKED_EQ, mask, value};
}

std::vector<Refusal> refusals_for_broker() {
  std::vector<Refusal> list{
      // A call that the broker makes would escape a domain that the command gave itself.
      {SCMP_SYS(landlock_create_ruleset), EOPNOTSUPP},
      {SCMP_SYS(landlock_restrict_self), EOPNOTSUPP},
      // Were the broker's listener ever closed, another could let every call through.
      {SCMP_SYS(seccomp), EBUSY, argument_is(1, SECCOMP_FILTER_FLAG_NEW_LISTENER, SECCOMP_FILTER_FLAG_NEW_LISTENER)},
  };
  // These need only a descriptor that was opened for reading, and Landlock does not see them.
  constexpr std::uint32_t bcachefs_create = 0x4020bc10, bcachefs_destroy = 0x4020bc11;
  constexpr auto requests = std::to_array<std::uint32_t>(
      {BTRFS_IOC_SNAP_CREATE, BTRFS_IOC_SNAP_CREATE_V2, BTRFS_IOC_SUBVOL_CREATE, BTRFS_IOC_SUBVOL_CREATE_V2,
       BTRFS_IOC_SNAP_DESTROY, BTRFS_IOC_SNAP_DESTROY_V2, BTRFS_IOC_SUBVOL_SETFLAGS, bcachefs_create, bcachefs_destroy,
       FS_IOC_ENABLE_VERITY, FS_IOC_SET_ENCRYPTION_POLICY});
  for (const std::uint32_t request : requests) list.push_back({SCMP_SYS(ioctl), EPERM, argument_is(1, request)});
  return list;
}

std::vector<Refusal> refusals(const SyscallExceptions& allowed) {
  std::vector<Refusal> list{
      // io_uring makes calls that no filter sees.
      {SCMP_SYS(io_uring_setup), ENOSYS},
      {SCMP_SYS(io_uring_enter), ENOSYS},
      {SCMP_SYS(io_uring_register), ENOSYS},
      // The session keyring is the caller's.
      {SCMP_SYS(add_key), ENOSYS},
      {SCMP_SYS(keyctl), ENOSYS},
      {SCMP_SYS(request_key), ENOSYS},
      // So is the terminal.
      {SCMP_SYS(ioctl), EPERM, argument_is(1, TIOCSTI)},
      {SCMP_SYS(ioctl), EPERM, argument_is(1, TIOCLINUX)},
      {SCMP_SYS(ioctl), EPERM, argument_is(1, TIOCSETD)},
      // And the process group.
      {SCMP_SYS(setpriority), EPERM, argument_is(0, PRIO_PGRP)},
      {SCMP_SYS(ioprio_set), EPERM, argument_is(0, ioprio_who_pgrp)},
      // Init needs its descriptors and its time to keep the guards up.
      {SCMP_SYS(prlimit64), EPERM, argument_is(0, 1)},
      // Several of the later families, AF_VSOCK among them, reach past a network namespace.
      {SCMP_SYS(socket), EAFNOSUPPORT, scmp_arg_cmp{0, SCMP_CMP_GT, AF_PACKET}},
      {SCMP_SYS(socketpair), EAFNOSUPPORT, scmp_arg_cmp{0, SCMP_CMP_GT, AF_PACKET}},
  };
  if (!allowed.bypass_broker) std::ranges::copy(refusals_for_broker(), std::back_inserter(list));
  if (!allowed.signal_own_group) list.push_back({SCMP_SYS(kill), EPERM, argument_is(0, 0)});
  if (!allowed.unix_sockets) {
    constexpr std::uint32_t type_mask = 0xf;
    list.insert(list.end(), {{SCMP_SYS(socket), EPERM, argument_is(0, AF_UNIX)},
                             // One of a datagram pair can send to any path, and SOCK_RAW means the same here.
                             {SCMP_SYS(socketpair), EPERM, argument_is(1, SOCK_DGRAM, type_mask)},
                             {SCMP_SYS(socketpair), EPERM, argument_is(1, SOCK_RAW, type_mask)}});
  }
  if (!allowed.namespaces) {
    // Other namespaces and all mount calls need a capability, which only a new user namespace could give.
    list.insert(list.end(), {{SCMP_SYS(unshare), EPERM, argument_is(0, CLONE_NEWUSER, CLONE_NEWUSER)},
                             {SCMP_SYS(clone), EPERM, argument_is(0, CLONE_NEWUSER, CLONE_NEWUSER)},
                             {SCMP_SYS(clone3), ENOSYS},  // Its flags are out of our sight; libc falls back on clone.
                             {SCMP_SYS(setns)}});
  }
  return list;
}

}  // namespace

Result<std::vector<sock_filter>> compile_refusals(const SyscallExceptions& allowed) {
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  // Another ABI numbers its calls differently, and would slip past every rule.
  int status = filter ? seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) : -ENOMEM;
  if (status == 0) status = seccomp_attr_set(filter.get(), SCMP_FLTATR_API_SYSRAWRC, 1);  // Report the real errno.
  for (const auto& [call, error, when] : refusals(allowed)) {
    if (status != 0) break;
    status = seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(error), call, when ? 1 : 0, when ? &*when : nullptr);
  }
  // libseccomp would allocate while it loads the filter, and gives it up in no other way.
  const Fd compiled(memfd_create("filter", MFD_CLOEXEC));
  if (status == 0) status = compiled ? seccomp_export_bpf(filter.get(), compiled.get()) : -errno;
  std::vector<sock_filter> program(BPF_MAXINSNS);
  const ssize_t size = status == 0 ? pread(compiled.get(), program.data(), std::span(program).size_bytes(), 0) : -1;
  if (status != 0) errno = -status;
  if (size < 0) return fail_errno("cannot compile the seccomp filter");
  program.resize(size / sizeof(sock_filter));
  return program;
}

bool apply_refusals(std::span<sock_filter> program) {
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0;
}

}  // namespace srt::launcher
