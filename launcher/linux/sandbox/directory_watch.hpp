#pragma once

#include <array>
#include <csignal>
#include <set>

#include "base/fd.hpp"

namespace srt::launcher {

// Tells when a directory gains or loses a name. It uses dnotify: a user has only 128 inotify instances for all
// programs, and closing one takes longer than a launch.
class DirectoryWatch {
 public:
  struct Changes {
    std::set<int> directories;
    bool anywhere = false;  // The kernel had no room to say where.
  };

  // Those that open() blocks, and that nobody else may take.
  [[nodiscard]] static std::array<int, 2> signals() { return {SIGRTMIN, SIGIO}; }

  [[nodiscard]] Result<> open();
  [[nodiscard]] int changes() const { return signals_.get(); }  // Readable when there are some to take.
  [[nodiscard]] Changes take() const;

  // Fails if the directory cannot be listed, or descriptors are running out.
  [[nodiscard]] static Fd open_directory(const Fd& directory);

  // Asks for one report on what open_directory() gave. Fails on a kernel without dnotify.
  [[nodiscard]] static bool await_change(const Fd& directory);

 private:
  Fd signals_;
};

}  // namespace srt::launcher
