#pragma once

#include <vector>

#include "base/fd.hpp"

namespace srt::launcher {

// A descriptor leads to its file by way of the host's mount, which is writable: the command could change the file's
// mode, or reopen it through /proc. So a file that the caller gave for reading is exchanged for the same on
// a read-only mount.
class Streams {
 public:
  Streams() = default;
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams();  // The caller reads on from where the command stopped.

  // Needs the new mount namespace, with the host's tree still as its root.
  [[nodiscard]] Result<> protect();

 private:
  struct Exchange {
    Fd callers, ours;
    off_t start;
  };
  std::vector<Exchange> exchanges_;
};

// The same for /dev/null, which root owns. Needs the new root.
[[nodiscard]] Result<> protect_null_streams();

// The terminal that a standard stream can both read and write, if there is one, as a path in this mount namespace.
[[nodiscard]] Fd find_terminal();

}  // namespace srt::launcher
