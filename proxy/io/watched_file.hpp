#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "proxy/limits.hpp"

namespace srt {

// Notices that a file was edited or replaced.
class WatchedFile {
 public:
  explicit WatchedFile(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] const std::string& path() const { return path_; }

  // True once for each state of the file, the first included. This one looks at most once a second.
  [[nodiscard]] bool changed(Duration now) {
    if (now < next_look_) return false;
    next_look_ = now + 1s;
    return changed_now();
  }

  [[nodiscard]] bool changed_now() {
    struct stat info{};
    ::stat(path_.c_str(), &info);
    const Stamp stamp{info.st_dev, info.st_ino, info.st_size, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    return std::exchange(stamp_, stamp) != stamp;
  }

  // For when the file could not be read: report it as changed again.
  void try_again_later() { stamp_.reset(); }

 private:
  using Stamp = std::tuple<dev_t, ino_t, off_t, time_t, long>;

  std::string path_;
  std::optional<Stamp> stamp_;
  Duration next_look_{};
};

}  // namespace srt
