#pragma once

#include <sys/types.h>

#include <map>
#include <set>

#include "proxy/io/timer.hpp"

namespace srt {

// Notices that files have changed, also by the swap of a link, which is how Kubernetes changes them.
class FileWatch {
 public:
  explicit FileWatch(Loop& loop) : loop_(loop) {}

  // These files from now on. They were read after `since`.
  void watch(std::set<std::string> paths, std::chrono::system_clock::time_point since);

  // Finishes when one has changed, and all have then been left alone for a moment.
  Task<> change();

 private:
  struct Stamp {
    dev_t device = 0;
    ino_t inode = 0;
    std::chrono::nanoseconds changed{};

    bool operator==(const Stamp&) const = default;
  };
  using Stamps = std::map<std::string, Stamp>;

  Task<Stamps> look();

  Loop& loop_;
  std::set<std::string> paths_;
  std::chrono::system_clock::time_point since_;
  Stamps known_;
};

}  // namespace srt
