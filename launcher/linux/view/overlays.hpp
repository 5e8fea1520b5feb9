#pragma once

#include "launcher/linux/view/scaffold.hpp"

namespace srt::launcher {

// Scratch space. Each directory is an overlay of three layers: the host's files; ours, with whiteouts for what is
// denied and places to mount the regions below; and the command's changes. One tmpfs holds the last two for all of
// them, so its size is the limit. Failures leave their cause in errno.
class Overlays {
 public:
  // `root` is the sandbox's.
  Overlays(const Plan& plan, const Fd& host, const Fd& root, const Scaffold& scaffold)
      : plan_(plan), files_(plan.files), host_(host), root_(root), scaffold_(scaffold) {}

  [[nodiscard]] bool mount(const Region& region, const Fd& target);

 private:
  [[nodiscard]] bool create_store();
  [[nodiscard]] bool make_in_layer(std::string_view path, mode_t type) const;
  [[nodiscard]] bool make_mount_points(const Region& region) const;
  [[nodiscard]] bool mount_copy(const std::string& path, const Fd& target) const;
  [[nodiscard]] Fd overlay_of(const std::string& directory, const Fd& source);
  [[nodiscard]] bool show_entries(const std::string& directory, const Fd& source);
  [[nodiscard]] bool show_entry(const std::string& path);

  const Plan& plan_;
  const FilePlan& files_;
  const Fd& host_;
  const Fd& root_;
  const Scaffold& scaffold_;
  Fd store_;
  std::size_t count_ = 0;
};

// An overlay remembers that a name was absent, and may forget it at any time. So to hide what the host has made there
// since, we make the name ourselves, and return it. The view must be this process's root.
[[nodiscard]] Fd shadow_in_overlay(const Region& overlay, std::string_view path, bool is_directory);

}  // namespace srt::launcher
