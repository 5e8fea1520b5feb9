#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/rules/resolver.hpp"

namespace srt::launcher {

// A path and all below it, up to the next region.
struct Region {
  enum class Cover : std::uint8_t {  // Of one that is hidden.
    usual,
    omitted,  // From a mirror. A tool does without an absent file, as Yarn does its settings, but stops at a closed
              // one.
    unsearchable,  // A directory that looks empty, and in which no name can be found absent. Git would call it deleted.
  };

  std::string path;  // Free of links.
  Access access;
  bool is_directory;
  std::string origin;               // The entry that decides it, or our own reason.
  std::optional<std::string> mask;  // What a hidden file reads as. Without one, it cannot be opened.
  bool is_mirror = false;
  bool has_late_grants = false;  // It is read-only but for some names, which only the broker tells apart.
  bool is_temporary = false;     // Scratch space that is empty at first, and that the broker leaves to the kernel.
  Cover cover = Cover::usual;

  [[nodiscard]] bool takes_writes() const { return launcher::takes_writes(access); }
  [[nodiscard]] bool is_overlay() const { return access == Access::scratch && !is_temporary; }
  // Whether it shows something of our making instead of the host's file.
  [[nodiscard]] bool is_made_up() const { return access == Access::hidden || access == Access::scratch || is_mirror; }
};

// Takes the place of a name that does not exist, so that there is something to mount on.
struct StandIn {
  enum class Shape : std::uint8_t { socket, file, directory };
  std::string path;
  Shape shape;
};

struct FilePlan {
  RuleBook book;
  PathRules rules;  // As they are at launch. With the broker, protected names may be missing.

  // Otherwise the mounts hold the write rules, either because there are none inside a writable tree or because of
  // `broker_obstacle`.
  bool is_brokered = false;
  std::string broker_obstacle;

  std::vector<Region> regions;  // In tree order, so the first is "/".
  // A mirror is a private directory in which the host's entries are shown one by one, so that a denied one never is.
  // Those that exist at launch are regions too.
  PathSet mirrors;
  Resolution::Links links;       // Those of our making, and those in hidden regions that lead to something readable.
  Resolution::Links held_links;  // A deny was resolved through these.
  PathSet whiteouts;  // Denied names in scratch space that have no region. Nothing of the host's shows through there.
  std::int64_t scratch_bytes = 0;
  std::vector<StandIn> stand_ins;
  std::vector<std::string> pins;     // Cannot be renamed or removed, and are otherwise as their region. In tree order.
  std::vector<std::string> devices;  // The host's, in /dev, that are passed in.
  std::string home;                  // Free of links; empty if there is none.

  [[nodiscard]] const Region& region_of(std::string_view path) const;
  // These two are about a directory itself, and not what is shown in it.
  [[nodiscard]] bool is_mirror(std::string_view directory) const;
  [[nodiscard]] bool is_made_up(std::string_view directory) const;

  // Scratch space reopens nothing that a read deny hides.
  [[nodiscard]] bool starts_empty(const std::string& scratch) const;

  // Whether it shows a directory of the host's amid others of our making. It stays in place if the host moves it.
  [[nodiscard]] bool is_island(const Region& region) const;

  // Whether the region denies writes in a writable one. It then needs a stand-in if the host removes it.
  [[nodiscard]] bool is_write_guard(const Region& region) const;
  [[nodiscard]] bool needs_guards() const;
};

}  // namespace srt::launcher
