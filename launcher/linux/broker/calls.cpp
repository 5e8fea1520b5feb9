#include "launcher/linux/broker/calls.hpp"

#include <linux/fs.h>
#include <seccomp.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace srt::launcher {
namespace {

// A call's arguments, by position.
class Arguments {
 public:
  explicit Arguments(const seccomp_data& data) : data_(data) {}

  std::uint64_t operator[](int index) const { return data_.args[index]; }
  [[nodiscard]] int number(int index) const { return static_cast<int>(data_.args[index]); }
  [[nodiscard]] std::uint32_t bits(int index) const { return static_cast<std::uint32_t>(data_.args[index]); }

  [[nodiscard]] Operand name(int path) const { return {AT_FDCWD, (*this)[path]}; }
  [[nodiscard]] Operand name_at(int directory) const { return {number(directory), (*this)[directory + 1]}; }
  [[nodiscard]] Operand target() const { return {AT_FDCWD, (*this)[0], true}; }
  [[nodiscard]] Operand open_file() const { return {number(0)}; }
  [[nodiscard]] Operand target_at(int flags = 0) const {
    return {number(0), (*this)[1], (flags & AT_SYMLINK_NOFOLLOW) == 0, (flags & AT_EMPTY_PATH) != 0};
  }
  // With a null path, the calls for times mean the descriptor.
  [[nodiscard]] Operand timed(int flags = 0) const {
    return (*this)[1] == 0 && number(0) != AT_FDCWD ? open_file() : target_at(flags);
  }

  [[nodiscard]] Request if_only(int index, int known_flags, Request request) const {
    return (number(index) & ~known_flags) == 0 ? request : Request();
  }

 private:
  const seccomp_data& data_;
};

// When a call is sent, if not always.
enum class Condition : std::uint8_t { always, opens_to_write, asks_to_write, sets_flags, may_bind_path };

struct CallKind {
  std::string_view name;
  int number;  // Negative if this architecture lacks it. The newest have the same number everywhere.
  Request (*decode)(const Arguments&);
  Condition condition = Condition::always;
  int argument = 0;  // That the condition is about.
};

constexpr int at_flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;

// clang-format off
constexpr auto call_kinds = [] {
  using namespace call;
  using enum Condition;
  using enum SetTimes::Unit;
  using A = const Arguments&;
  return std::to_array<CallKind>({
      {"openat", SCMP_SYS(openat), [](A a) -> Request { return Open{a.target_at(), a.bits(2), a.bits(3)}; },
       opens_to_write, 2},
      {"open", SCMP_SYS(open), [](A a) -> Request { return Open{a.target(), a.bits(1), a.bits(2)}; }, opens_to_write, 1},
      {"openat2", 437, [](A a) -> Request { return Open{a.target_at(), 0, 0, std::pair(a[2], a[3])}; }},
      {"creat", SCMP_SYS(creat),
       [](A a) -> Request { return Open{a.target(), O_WRONLY | O_CREAT | O_TRUNC, a.bits(1)}; }},
      {"truncate", SCMP_SYS(truncate), [](A a) -> Request { return Truncate{a.target(), static_cast<off_t>(a[1])}; }},
      {"mkdir", SCMP_SYS(mkdir), [](A a) -> Request { return MakeDirectory{a.name(0), a.bits(1)}; }},
      {"mkdirat", SCMP_SYS(mkdirat), [](A a) -> Request { return MakeDirectory{a.name_at(0), a.bits(2)}; }},
      {"mknod", SCMP_SYS(mknod), [](A a) -> Request { return MakeNode{a.name(0), a.bits(1), a.bits(2)}; }},
      {"mknodat", SCMP_SYS(mknodat), [](A a) -> Request { return MakeNode{a.name_at(0), a.bits(2), a.bits(3)}; }},
      {"symlink", SCMP_SYS(symlink), [](A a) -> Request { return MakeLink{a.name(1), a[0]}; }},
      {"symlinkat", SCMP_SYS(symlinkat), [](A a) -> Request { return MakeLink{a.name_at(1), a[0]}; }},
      {"link", SCMP_SYS(link), [](A a) -> Request { return HardLink{a.name(0), a.name(1)}; }},
      {"linkat", SCMP_SYS(linkat), [](A a) {
         const int follow = (a.number(4) & AT_SYMLINK_FOLLOW) != 0 ? 0 : AT_SYMLINK_NOFOLLOW;
         const HardLink link{a.target_at(a.number(4) | follow), a.name_at(2)};
         return a.if_only(4, AT_SYMLINK_FOLLOW | AT_EMPTY_PATH, link);
       }},
      {"bind", SCMP_SYS(bind), [](A a) -> Request { return Bind{a.number(0), a[1], a.bits(2)}; }, may_bind_path},
      {"unlink", SCMP_SYS(unlink), [](A a) -> Request { return Remove{a.name(0), false}; }},
      {"unlinkat", SCMP_SYS(unlinkat),
       [](A a) { return a.if_only(2, AT_REMOVEDIR, Remove{a.name_at(0), a.number(2) != 0}); }},
      {"rmdir", SCMP_SYS(rmdir), [](A a) -> Request { return Remove{a.name(0), true}; }},
      {"rename", SCMP_SYS(rename), [](A a) -> Request { return Rename{a.name(0), a.name(1)}; }},
      {"renameat", SCMP_SYS(renameat), [](A a) -> Request { return Rename{a.name_at(0), a.name_at(2)}; }},
      {"renameat2", SCMP_SYS(renameat2),
       [](A a) { return a.if_only(4, RENAME_NOREPLACE | RENAME_EXCHANGE, Rename{a.name_at(0), a.name_at(2), a.bits(4)}); }},
      {"chmod", SCMP_SYS(chmod), [](A a) -> Request { return SetMode{a.target(), a.bits(1)}; }},
      {"fchmod", SCMP_SYS(fchmod), [](A a) -> Request { return SetMode{a.open_file(), a.bits(1)}; }},
      {"fchmodat", SCMP_SYS(fchmodat), [](A a) -> Request { return SetMode{a.target_at(), a.bits(2)}; }},
      {"fchmodat2", 452, [](A a) { return a.if_only(3, at_flags, SetMode{a.target_at(a.number(3)), a.bits(2)}); }},
      {"chown", SCMP_SYS(chown), [](A a) -> Request { return SetOwner{a.target(), a.bits(1), a.bits(2)}; }},
      {"lchown", SCMP_SYS(lchown), [](A a) -> Request { return SetOwner{a.name(0), a.bits(1), a.bits(2)}; }},
      {"fchown", SCMP_SYS(fchown), [](A a) -> Request { return SetOwner{a.open_file(), a.bits(1), a.bits(2)}; }},
      {"fchownat", SCMP_SYS(fchownat),
       [](A a) { return a.if_only(4, at_flags, SetOwner{a.target_at(a.number(4)), a.bits(2), a.bits(3)}); }},
      {"utime", SCMP_SYS(utime), [](A a) -> Request { return SetTimes{a.target(), a[1], seconds}; }},
      {"utimes", SCMP_SYS(utimes), [](A a) -> Request { return SetTimes{a.target(), a[1], microseconds}; }},
      {"futimesat", SCMP_SYS(futimesat), [](A a) -> Request { return SetTimes{a.timed(), a[2], microseconds}; }},
      {"utimensat", SCMP_SYS(utimensat),
       [](A a) { return a.if_only(3, a[1] == 0 ? 0 : at_flags, SetTimes{a.timed(a.number(3)), a[2], nanoseconds}); }},
      {"setxattr", SCMP_SYS(setxattr),
       [](A a) -> Request { return SetAttribute{a.target(), a[1], a[2], a[3], a.number(4)}; }},
      {"lsetxattr", SCMP_SYS(lsetxattr),
       [](A a) -> Request { return SetAttribute{a.name(0), a[1], a[2], a[3], a.number(4)}; }},
      {"fsetxattr", SCMP_SYS(fsetxattr),
       [](A a) -> Request { return SetAttribute{a.open_file(), a[1], a[2], a[3], a.number(4)}; }},
      {"removexattr", SCMP_SYS(removexattr), [](A a) -> Request { return RemoveAttribute{a.target(), a[1]}; }},
      {"lremovexattr", SCMP_SYS(lremovexattr), [](A a) -> Request { return RemoveAttribute{a.name(0), a[1]}; }},
      {"fremovexattr", SCMP_SYS(fremovexattr), [](A a) -> Request { return RemoveAttribute{a.open_file(), a[1]}; }},
      {"ioctl", SCMP_SYS(ioctl), [](A a) -> Request { return SetFlags{a.open_file(), a.bits(1), a[2]}; }, sets_flags, 1},
      {"access", SCMP_SYS(access), [](A a) -> Request { return MayWrite{a.target()}; }, asks_to_write, 1},
      {"faccessat", SCMP_SYS(faccessat), [](A a) -> Request { return MayWrite{a.target_at()}; }, asks_to_write, 2},
      {"faccessat2", 439, [](A a) -> Request { return MayWrite{a.target_at(a.number(3))}; }, asks_to_write, 2},
  });
}();
// clang-format on

void add_notifications(std::vector<CallRule>& rules, const CallKind& kind, Notifications wanted) {
  const auto notify = [&](std::optional<ArgumentTest> when) {
    rules.push_back({kind.number, SECCOMP_RET_USER_NOTIF, when});
  };
  switch (kind.condition) {
    case Condition::always: notify({}); break;
    case Condition::opens_to_write: notify(argument_has_any_of(kind.argument, O_ACCMODE | O_CREAT | O_TRUNC)); break;
    case Condition::asks_to_write:
      if (wanted.is_brokered) notify(argument_has_any_of(kind.argument, W_OK));
      break;
    case Condition::may_bind_path:
      if (wanted.binds) notify({});
      break;
    case Condition::sets_flags:
      notify(argument_is(kind.argument, FS_IOC_SETFLAGS));
      notify(argument_is(kind.argument, FS_IOC_FSSETXATTR));
      break;
  }
}

}  // namespace

Call decode_call(const seccomp_data& data) {
  const auto* kind = std::ranges::find(call_kinds, data.nr, &CallKind::number);
  return kind != call_kinds.end() ? Call{kind->name, kind->decode(Arguments(data))} : Call();
}

std::vector<CallRule> notifications(Notifications wanted) {
  std::vector<CallRule> rules;
  for (const CallKind& kind : call_kinds) add_notifications(rules, kind, wanted);
  return rules;
}

}  // namespace srt::launcher
