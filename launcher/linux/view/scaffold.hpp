#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "base/fd.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// One tmpfs that holds all that the sandbox has and the host lacks. Only what is attached can be copied from, so it
// stays in the mount namespace, where no path leads to it. Failures leave their cause in errno.
class Scaffold {
 public:
  explicit Scaffold(const FilePlan& files) : files_(files) {}

  [[nodiscard]] bool create(const Fd& mount_point);
  // Keeps a detached tree, so that it can be copied from.
  [[nodiscard]] bool keep(const Fd& tree, const std::string& name) const;
  // Makes `new_root`, which is mounted on the scaffold's own root, this process's. The scaffold becomes the bottom of
  // the namespace and keeps the host's tree, so `..` leads to neither, and the table of mounts lists neither.
  [[nodiscard]] bool enter(const Fd& new_root) const;
  [[nodiscard]] const Fd& root() const { return root_; }
  [[nodiscard]] bool holds(dev_t device) const { return device == device_; }

  [[nodiscard]] bool make(const std::string& name, mode_t mode) const;
  [[nodiscard]] bool make_copy(const std::string& name, const Fd& content) const;
  [[nodiscard]] bool make_file(const std::string& name, std::string_view content, mode_t mode = 0444) const;

  // These take paths of the sandbox. make_room() sees to it that `path` exists, if it lies in a made-up region.
  [[nodiscard]] bool make_room(std::string_view path, bool is_directory) const;
  [[nodiscard]] bool make_link(const std::string& path, const std::string& target) const;

  // The name under which the scaffold keeps `path` of a made-up region.
  [[nodiscard]] std::string name_for(const Region& region, std::string_view path) const;
  // The same for an entry of a made-up directory.
  [[nodiscard]] std::string name_for(std::string_view path) const {
    return name_for(files_.region_of(parent_of(path)), path);
  }

  // What to mount on a made-up region, or on anything else that is to be hidden. A file cannot be opened, unless it was
  // given content under its name_for().
  [[nodiscard]] Fd cover_for(std::string_view path, bool is_directory) const;

  // What to mount to show the host's `file`. Listings still show a stand-in as a socket, which git overlooks, but
  // whoever opens it finds an empty file. A read-only mount does not stop writes to a FIFO, so a denied one is closed.
  [[nodiscard]] Fd view_of(Fd file, const Region& region) const;

  // Keeps `file`, which is at `path`, from being renamed or removed. Does nothing if it has done so before.
  [[nodiscard]] bool pin(const std::string& path, const Fd& file);

 private:
  const FilePlan& files_;
  Fd root_;
  dev_t device_ = 0;
  std::map<std::string, std::pair<dev_t, ino_t>> pinned_;
  std::size_t pins_made_ = 0;
};

}  // namespace srt::launcher
