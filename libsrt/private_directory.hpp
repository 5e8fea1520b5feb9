#pragma once

#include <memory>
#include <string>

#include "base/fd.hpp"

namespace srt::library {

// A directory for this user alone. It is in /dev/shm because every sandbox has a /dev of its own, so no settings can
// put it within a command's reach, be that command this manager's or anybody's.
class PrivateDirectory {
 public:
  // Also removes those that hosts of this user left when they crashed.
  [[nodiscard]] static Result<std::unique_ptr<PrivateDirectory>> create();
  PrivateDirectory(std::string path, Fd directory) : path_(std::move(path)), directory_(std::move(directory)) {}
  ~PrivateDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path_of(std::string_view name) const;
  [[nodiscard]] Result<> write(const std::string& name, std::string_view content) const;
  void remove(const std::string& name) const;

 private:
  std::string path_;
  Fd directory_;  // Locked for as long as it is in use.
};

}  // namespace srt::library
