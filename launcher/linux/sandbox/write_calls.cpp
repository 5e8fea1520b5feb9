#include "launcher/linux/sandbox/write_calls.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

namespace srt::launcher {
namespace {

using enum Change;
using Flags = WriteCall::Flags;

constexpr Operand name(Change change, int path) { return {change, no_argument, path}; }
constexpr Operand name_at(Change change, int directory) { return {change, directory, directory + 1}; }
constexpr Operand target(Change change) { return {change, no_argument, 0, true}; }
constexpr Operand target_at(Change change) { return {change, 0, 1, true}; }
constexpr Operand open_file{alter, 0, no_argument};

// A call that this architecture lacks has a negative number. The newest have the same number everywhere.
constexpr auto calls = std::to_array<WriteCall>({
    {"openat", SCMP_SYS(openat), target_at(Change::write), Flags::open, 2},
    {"open", SCMP_SYS(open), target(Change::write), Flags::open, 1},
    {"openat2", 437, target_at(Change::write), Flags::open_how, 2},
    {"creat", SCMP_SYS(creat), target(write_or_create)},
    {"truncate", SCMP_SYS(truncate), target(Change::write)},
    {"mkdir", SCMP_SYS(mkdir), name(create, 0)},
    {"mkdirat", SCMP_SYS(mkdirat), name_at(create, 0)},
    {"mknod", SCMP_SYS(mknod), name(create, 0)},
    {"mknodat", SCMP_SYS(mknodat), name_at(create, 0)},
    {"symlink", SCMP_SYS(symlink), name(create, 1)},
    {"symlinkat", SCMP_SYS(symlinkat), name_at(create, 1)},
    {"link", SCMP_SYS(link), name(alter, 0), Flags::none, no_argument, name(create, 1)},
    {"linkat", SCMP_SYS(linkat), name_at(alter, 0), Flags::link, 4, name_at(create, 2)},
    {"unlink", SCMP_SYS(unlink), name(Change::remove, 0)},
    {"unlinkat", SCMP_SYS(unlinkat), name_at(Change::remove, 0)},
    {"rmdir", SCMP_SYS(rmdir), name(Change::remove, 0)},
    {"rename", SCMP_SYS(rename), name(Change::remove, 0), Flags::none, no_argument, name(replace, 1)},
    {"renameat", SCMP_SYS(renameat), name_at(Change::remove, 0), Flags::none, no_argument, name_at(replace, 2)},
    {"renameat2", SCMP_SYS(renameat2), name_at(Change::remove, 0), Flags::rename, 4, name_at(replace, 2)},
    {"chmod", SCMP_SYS(chmod), target(alter)},
    {"fchmod", SCMP_SYS(fchmod), open_file},
    {"fchmodat", SCMP_SYS(fchmodat), target_at(alter)},
    {"fchmodat2", 452, target_at(alter), Flags::at, 3},
    {"chown", SCMP_SYS(chown), target(alter)},
    {"lchown", SCMP_SYS(lchown), name(alter, 0)},
    {"fchown", SCMP_SYS(fchown), open_file},
    {"fchownat", SCMP_SYS(fchownat), target_at(alter), Flags::at, 4},
    {"utime", SCMP_SYS(utime), target(alter)},
    {"utimes", SCMP_SYS(utimes), target(alter)},
    {"futimesat", SCMP_SYS(futimesat), target_at(alter)},
    {"utimensat", SCMP_SYS(utimensat), target_at(alter), Flags::at, 3},
    {"setxattr", SCMP_SYS(setxattr), target(alter)},
    {"lsetxattr", SCMP_SYS(lsetxattr), name(alter, 0)},
    {"fsetxattr", SCMP_SYS(fsetxattr), open_file},
    {"setxattrat", 463, target_at(alter), Flags::at, 2},
    {"removexattr", SCMP_SYS(removexattr), target(alter)},
    {"lremovexattr", SCMP_SYS(lremovexattr), name(alter, 0)},
    {"fremovexattr", SCMP_SYS(fremovexattr), open_file},
    {"removexattrat", 466, target_at(alter), Flags::at, 2},
    {"file_setattr", 469, target_at(alter), Flags::at, 4},
});

// Keeps a signal from interrupting a call that the supervisor is looking at. It came with Linux 5.19, and libseccomp
// cannot ask for it, which is why the filter is written out here.
constexpr unsigned wait_killable = 1U << 5;

constexpr std::uint32_t low_half_of_argument(int index) {
  constexpr std::size_t low_half = std::endian::native == std::endian::big ? 4 : 0;
  return static_cast<std::uint32_t>(offsetof(seccomp_data, args) + (index * sizeof(std::uint64_t)) + low_half);
}

// The sandbox's own filter kills callers of another ABI, and outranks this one.
std::vector<sock_filter> program() {
  constexpr sock_filter notify = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
  constexpr sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  std::vector<sock_filter> steps{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const WriteCall& call : calls) {
    if (call.number < 0) continue;
    std::vector<sock_filter> then{notify};
    if (call.flags == Flags::open) {
      then = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, low_half_of_argument(call.flags_argument)),
              BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_ACCMODE | O_CREAT | O_TRUNC, 0, 1), notify, allow};
    }
    steps.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(call.number), 0,
                             static_cast<std::uint8_t>(then.size())));
    steps.insert(steps.end(), then.begin(), then.end());
  }
  steps.push_back(allow);
  return steps;
}

}  // namespace

const WriteCall* find_write_call(int number) {
  const auto* call = std::ranges::find(calls, number, &WriteCall::number);
  return call != calls.end() ? call : nullptr;
}

Result<> submit_to_write_watch(const Fd& supervisor) {
  std::vector<sock_filter> steps = program();
  const sock_fprog filter{static_cast<unsigned short>(steps.size()), steps.data()};
  const auto install = [&](unsigned flags) {
    return Fd(static_cast<int>(
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, &filter)));
  };
  Fd listener = install(wait_killable);
  if (!listener && errno == EINVAL) listener = install(0);
  if (!listener && errno == EBUSY) return fail("another program already watches this one's system calls");
  if (!listener) return fail_errno("cannot install a seccomp filter");
  // With the filter in place and nobody listening, every write would fail.
  if (!send_with_fds(supervisor.get(), "W", std::array{listener.get()})) _exit(EXIT_FAILURE);
  return {};
}

}  // namespace srt::launcher
