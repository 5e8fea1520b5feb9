#pragma once

#include <optional>
#include <string>

#include "launcher/linux/broker/calling_thread.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/rules/files.hpp"

// Each thread of the broker works in its own /proc/self/fd, so a descriptor's number is a path to its file.
namespace srt::launcher {

[[nodiscard]] inline std::string path_through(const Fd& file) { return std::to_string(file.get()); }

// An operand, copied out of the caller.
struct Name {
  Fd start;          // Closed for an absolute path.
  std::string text;  // Empty for `start` itself.
  bool follows_link = false;
  std::uint64_t limits = 0;  // The RESOLVE_ flags of openat2.
};

// Where a name leads: to an entry of a directory, which need not exist, or straight to a file.
struct Place {
  Fd directory;
  std::string name;
  Fd file;  // Without a directory.

  std::string path;  // Free of links. It does not begin with a slash if the file never had a name, as a pipe.
  std::optional<struct statx> status;
  bool ends_in_slash = false;
  bool is_unlinked = false;  // The file no longer has `path`.
  bool is_straight = false;  // The name has neither a link nor a `..` in it.

  [[nodiscard]] bool is(mode_t type) const { return status && (status->stx_mode & S_IFMT) == type; }
  [[nodiscard]] Kind kind() const;
  // For the calls that never follow a last link, and that a slash after it tells to expect a directory.
  [[nodiscard]] std::string entry() const { return ends_in_slash ? name + '/' : name; }
  // Opens it with O_PATH, unless that is how it was reached.
  [[nodiscard]] OrErrno<> hold();
};

// Resolves names as the kernel would for the caller, whose root is ours.
class Locator {
 public:
  Locator(CallingThread& caller, const Fd& host_proc) : caller_(caller), host_proc_(host_proc) {}

  [[nodiscard]] OrErrno<Name> read(const Operand& operand, std::uint64_t limits = 0);
  [[nodiscard]] OrErrno<Place> locate(const Name& name);

 private:
  struct Walk;

  [[nodiscard]] OrErrno<Place> walk(const Name& name);
  [[nodiscard]] OrErrno<> follow_link(Walk& walk, const std::string& name);
  [[nodiscard]] OrErrno<> follow_in_proc(Walk& walk, const std::string& name);

  CallingThread& caller_;
  const Fd& host_proc_;
};

}  // namespace srt::launcher
