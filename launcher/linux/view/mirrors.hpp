#pragma once

#include <map>
#include <string>

#include "launcher/linux/view/directory_watch.hpp"
#include "launcher/linux/view/scaffold.hpp"

namespace srt::launcher {

// Shows the entries of the host's directories in their mirrors, all but the hidden ones. So it is harmless names that
// appear late. An entry that cannot be shown is left out.
class Mirrors {
 public:
  // `root` is that of the sandbox's view.
  Mirrors(const FilePlan& plan, const HostFiles& host, const Fd& root, const Scaffold& scaffold, DirectoryWatch& watch)
      : plan_(plan), host_(host), root_(root), scaffold_(scaffold), watch_(watch) {}

  // For a region that has just been mounted. False, with errno set, if there is no room for more mounts.
  [[nodiscard]] bool fill(const std::string& directory);
  // Does nothing unless it is a mirror. The view must be this process's root by now.
  void refresh(const std::string& directory);

 private:
  struct Shown {
    enum class As : std::uint8_t { nothing, mount, link, mirror };
    As as = As::nothing;
    FileId id;
    mode_t type = 0;
    std::string target;  // Of a link.
    bool operator==(const Shown&) const = default;
  };
  using Entries = std::map<std::string, Shown>;  // By path.

  void update(const std::string& directory, Entries& entries);
  [[nodiscard]] Shown how_to_show(const std::string& path, const Fd& directory) const;
  [[nodiscard]] bool show(const std::string& path, const Shown& shown);
  [[nodiscard]] bool exchange(const std::string& path, const Shown& before, const Shown& after) const;
  void take_away(const std::string& path, const Shown& shown);
  [[nodiscard]] Fd copy_of(const std::string& path, const Shown& shown) const;

  const FilePlan& plan_;
  const HostFiles& host_;
  const Fd& root_;
  const Scaffold& scaffold_;
  DirectoryWatch& watch_;
  std::map<std::string, Entries, std::less<>> mirrors_;
  bool is_running_ = false;
  bool is_out_of_mounts_ = false;
};

}  // namespace srt::launcher
