#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

namespace srt::launcher {

// What a rule says of a path, or what a pattern is looking for.
enum class Purpose : std::uint32_t {
  // These hold for all below the path too.
  allow_read = 1 << 0,
  deny_read = 1 << 1,
  conceal = 1 << 2,  // A read deny that no allow reopens.
  allow_write = 1 << 3,
  scratch = 1 << 4,  // Goes with allow_write.
  deny_write = 1 << 5,
  keep_content = 1 << 6,  // It can be removed, and not changed in any other way.
  temporary = 1 << 17,    // Goes with scratch: the private directory for temporary files, in which no rule applies.
  from_host = 1 << 18,    // The host's own file, read-only, although it lies in scratch space.

  // These are of the path alone.
  late_grant = 1 << 7,  // A directory in which a granted name may come and go.
  passage = 1 << 8,     // A link that a deny leads through, or a directory that it climbs out of. It must stay.
  way = 1 << 9,         // Where a deny pattern starts.
  named = 1 << 10,      // A read deny that an entry names, and that no pattern merely matched.
  alias = 1 << 11,      // A denied path with a link in it. It counts once the host puts something else there.
  git_directory = 1 << 12,
  git_config = 1 << 13,
  repository = 1 << 14,  // A .git that is protected unless the command made it.
  protected_name = 1 << 15,
  git_pointer = 1 << 16,  // Where the host has or had a `.git` file. The rule's origin is the directory that it names.
};

// A set of them.
using Purposes = std::uint32_t;

constexpr Purposes tags(std::same_as<Purpose> auto... purposes) { return (std::to_underlying(purposes) | ...); }
constexpr bool has_any(Purposes set, std::same_as<Purpose> auto... purposes) { return (set & tags(purposes...)) != 0; }

inline constexpr Purposes read_denies = tags(Purpose::deny_read, Purpose::conceal);
inline constexpr Purposes listed_denies = read_denies | tags(Purpose::deny_write);
// All that can refuse a change.
inline constexpr Purposes restrictions =
    listed_denies | tags(Purpose::keep_content, Purpose::passage, Purpose::way, Purpose::git_directory,
                         Purpose::git_config, Purpose::repository, Purpose::git_pointer);

}  // namespace srt::launcher
