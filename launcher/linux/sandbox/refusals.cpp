#include "launcher/linux/sandbox/refusals.hpp"

#include <linux/btrfs.h>
#include <linux/fscrypt.h>
#include <linux/fsverity.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace srt::launcher {
namespace {

constexpr std::uint32_t ioprio_who_pgrp = 2;  // <linux/ioprio.h> is not valid C++.

std::vector<CallRule> refusals_for_broker() {
  std::vector<CallRule> list{
      // A call that the broker makes would escape a domain that the command gave itself.
      refuse_call(SCMP_SYS(landlock_create_ruleset), EOPNOTSUPP),
      refuse_call(SCMP_SYS(landlock_restrict_self), EOPNOTSUPP),
      // Were the broker's listener ever closed, another could let every call through.
      refuse_call(SCMP_SYS(seccomp), EBUSY, argument_has_any_of(1, SECCOMP_FILTER_FLAG_NEW_LISTENER)),
      // A call that is newer than the last we know might change files.
      refuse_call(unknown_calls, ENOSYS),
  };
  // setxattrat, removexattrat and file_setattr do, and are so new that every program can do without them.
  for (const int call : {463, 466, 469}) list.push_back(refuse_call(call, ENOSYS));
  // These need only a descriptor that was opened for reading, and Landlock does not see them.
  constexpr std::uint32_t bcachefs_create = 0x4020bc10, bcachefs_destroy = 0x4020bc11;
  constexpr auto requests = std::to_array<std::uint32_t>(
      {BTRFS_IOC_SNAP_CREATE, BTRFS_IOC_SNAP_CREATE_V2, BTRFS_IOC_SUBVOL_CREATE, BTRFS_IOC_SUBVOL_CREATE_V2,
       BTRFS_IOC_SNAP_DESTROY, BTRFS_IOC_SNAP_DESTROY_V2, BTRFS_IOC_SUBVOL_SETFLAGS, bcachefs_create, bcachefs_destroy,
       FS_IOC_ENABLE_VERITY, FS_IOC_SET_ENCRYPTION_POLICY});
  for (const std::uint32_t request : requests)
    list.push_back(refuse_call(SCMP_SYS(ioctl), EPERM, argument_is(1, request)));
  return list;
}

}  // namespace

std::vector<CallRule> refusals(const SyscallExceptions& allowed) {
  std::vector<CallRule> list{
      // These make calls that no filter sees.
      refuse_call(SCMP_SYS(io_uring_setup), ENOSYS),
      refuse_call(SCMP_SYS(io_uring_enter), ENOSYS),
      refuse_call(SCMP_SYS(io_uring_register), ENOSYS),
      refuse_call(SCMP_SYS(socketcall), ENOSYS),
      // The session keyring is the caller's.
      refuse_call(SCMP_SYS(add_key), ENOSYS),
      refuse_call(SCMP_SYS(keyctl), ENOSYS),
      refuse_call(SCMP_SYS(request_key), ENOSYS),
      // So is the terminal.
      refuse_call(SCMP_SYS(ioctl), EPERM, argument_is(1, TIOCSTI)),
      refuse_call(SCMP_SYS(ioctl), EPERM, argument_is(1, TIOCLINUX)),
      refuse_call(SCMP_SYS(ioctl), EPERM, argument_is(1, TIOCSETD)),
      // And the process group.
      refuse_call(SCMP_SYS(setpriority), EPERM, argument_is(0, PRIO_PGRP)),
      refuse_call(SCMP_SYS(ioprio_set), EPERM, argument_is(0, ioprio_who_pgrp)),
      // Init needs its descriptors and its time to keep the guards up.
      refuse_call(SCMP_SYS(prlimit64), EPERM, argument_is(0, 1)),
      // Several of the later families, AF_VSOCK among them, reach past a network namespace.
      refuse_call(SCMP_SYS(socket), EAFNOSUPPORT, argument_exceeds(0, AF_PACKET)),
      refuse_call(SCMP_SYS(socketpair), EAFNOSUPPORT, argument_exceeds(0, AF_PACKET)),
  };
  if (!allowed.bypass_broker) std::ranges::copy(refusals_for_broker(), std::back_inserter(list));
  if (!allowed.signal_own_group) list.push_back(refuse_call(SCMP_SYS(kill), EPERM, argument_is(0, 0)));
  if (!allowed.unix_sockets) {
    constexpr std::uint32_t type_mask = 0xf;
    list.insert(list.end(), {refuse_call(SCMP_SYS(socket), EPERM, argument_is(0, AF_UNIX)),
                             // One of a datagram pair can send to any path, and SOCK_RAW means the same here.
                             refuse_call(SCMP_SYS(socketpair), EPERM, argument_is(1, SOCK_DGRAM, type_mask)),
                             refuse_call(SCMP_SYS(socketpair), EPERM, argument_is(1, SOCK_RAW, type_mask))});
  }
  if (!allowed.namespaces) {
    // Other namespaces and all mount calls need a capability, which only a new user namespace could give.
    list.insert(list.end(), {refuse_call(SCMP_SYS(unshare), EPERM, argument_has_any_of(0, CLONE_NEWUSER)),
                             refuse_call(SCMP_SYS(clone), EPERM, argument_has_any_of(0, CLONE_NEWUSER)),
                             // Its flags are out of our sight; libc falls back on clone.
                             refuse_call(SCMP_SYS(clone3), ENOSYS), refuse_call(SCMP_SYS(setns), EPERM)});
  }
  return list;
}

}  // namespace srt::launcher
