#pragma once

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "launcher/linux/call_filter.hpp"

// The system calls that change files, and the filter that sends them to the broker.
namespace srt::launcher {

using Address = std::uint64_t;  // In the caller's memory.

// How a call names a file.
struct Operand {
  int directory = AT_FDCWD;
  std::optional<Address> path;  // Without one, the file is `directory` itself, which must be properly open.
  bool follows_link = false;
  bool may_be_empty = false;  // And then also means `directory`.
};

namespace call {

struct Open {
  Operand file;
  std::uint64_t flags = 0;
  std::uint64_t mode = 0;
  std::optional<std::pair<Address, std::uint64_t>> how;  // Those of openat2 are in memory, and it gives their size.
};
struct MakeDirectory {
  Operand name;
  mode_t mode;
};
struct MakeNode {
  Operand name;
  mode_t mode;
  std::uint32_t device;
};
struct MakeLink {
  Operand name;
  Address target;
};
struct HardLink {
  Operand file;
  Operand name;
};
struct Bind {
  int socket;
  Address address;
  std::uint32_t size;
};
struct Remove {
  Operand name;
  bool is_directory;
};
struct Rename {
  Operand from;
  Operand to;
  unsigned flags = 0;
};
struct Truncate {
  Operand file;
  off_t size;
};
struct SetMode {
  Operand file;
  mode_t mode;
};
struct SetOwner {
  Operand file;
  uid_t user;
  gid_t group;
};
struct SetTimes {
  enum class Unit : std::uint8_t { seconds, microseconds, nanoseconds };
  Operand file;
  Address times;  // Null for now.
  Unit unit;
};
struct SetAttribute {
  Operand file;
  Address name;
  Address value;
  std::uint64_t size;
  int flags;
};
struct RemoveAttribute {
  Operand file;
  Address name;
};
struct SetFlags {  // As chattr does.
  Operand file;
  std::uint32_t request;
  Address value;
};
// It changes nothing, but the kernel would answer as if there were no rules.
struct MayWrite {
  Operand file;
};
struct Invalid {};  // It has flags that the kernel would refuse too.

}  // namespace call

using Request =
    std::variant<call::Invalid, call::Open, call::MakeDirectory, call::MakeNode, call::MakeLink, call::HardLink,
                 call::Bind, call::Remove, call::Rename, call::Truncate, call::SetMode, call::SetOwner, call::SetTimes,
                 call::SetAttribute, call::RemoveAttribute, call::SetFlags, call::MayWrite>;

struct Call {
  std::string_view name;
  Request request;
};

[[nodiscard]] Call decode_call(const seccomp_data& data);

struct Notifications {
  bool binds;        // The command can have Unix sockets.
  bool is_brokered;  // Otherwise the calls are only to be reported.
};

[[nodiscard]] std::vector<CallRule> notifications(Notifications wanted);

}  // namespace srt::launcher
