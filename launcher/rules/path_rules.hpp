#pragma once

#include <map>
#include <string>
#include <vector>

#include "launcher/rules/files.hpp"
#include "launcher/rules/glob.hpp"
#include "launcher/rules/path.hpp"
#include "launcher/rules/purpose.hpp"

namespace srt::launcher {

enum class Access : std::uint8_t {
  hidden,
  read_only,
  writable,
  scratch,  // Writable, but the changes are the sandbox's alone, and end with it.
};

constexpr bool takes_writes(Access access) { return access == Access::writable || access == Access::scratch; }

// What the rules say of one path.
struct Standing {
  Access access = Access::read_only;
  std::string_view origin = "the default";  // The entry that decides it, or our own reason. The rules own the text.
  bool is_in_writable_tree = false;  // The command can change the host's file, or could if no rule had been put on it.
  Purposes here = 0;
  Purposes above = 0;    // Or here.
  Purposes below = 0;    // Of rules on single paths.
  Purposes pending = 0;  // Of patterns that could match below.

  // Whether it is no granted name itself, but a directory that holds some or leads to some.
  [[nodiscard]] bool leads_to_late_grant() const {
    const bool is_on_the_way = has_any(here | below, Purpose::late_grant) || has_any(pending, Purpose::allow_write);
    return is_on_the_way && !has_any(above, Purpose::deny_write, Purpose::conceal);
  }
};

// The file rules, on paths that are free of links. A path need not exist. One thread may use them at a time.
class PathRules {
 public:
  struct Entry {
    Purposes here = 0;
    Purposes below = 0;
    std::vector<std::pair<Purpose, std::string>> origins;

    [[nodiscard]] std::string_view origin_of(Purpose purpose) const;
  };
  struct Pattern {
    std::string directory;
    std::string text;
    Purpose purpose;
    std::string origin;
  };
  using Entries = std::map<std::string, Entry, TreeOrder>;  // Every directory above a rule has one too.

  void add(std::string_view path, Purpose purpose, std::string_view origin);
  void add(Pattern pattern);

  [[nodiscard]] Standing standing_of(std::string_view path) const;
  [[nodiscard]] Access access(std::string_view path) const { return standing_of(path).access; }
  [[nodiscard]] bool hides_all_of(std::string_view path) const;
  [[nodiscard]] bool is_in_writable_tree(std::string_view path) const { return standing_of(path).is_in_writable_tree; }
  // A command could have planted such a link.
  [[nodiscard]] bool has_link_in_writable_tree(const Resolved& resolved) const;
  // Whether the last name takes a pattern further towards a match below it, other than as part of a `**`.
  [[nodiscard]] bool advances_pattern(std::string_view path, Purpose purpose) const;

  // Of a rule on that very path, and not of a pattern.
  [[nodiscard]] bool has(std::string_view path, Purpose purpose) const;
  [[nodiscard]] std::string_view origin_of(std::string_view path, Purpose purpose) const;

  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] const std::vector<Pattern>& patterns() const { return patterns_; }

  // For paths in lower case, where the file system does not tell the cases apart.
  [[nodiscard]] PathRules in_lower_case() const;

 private:
  [[nodiscard]] GlobSet::State start() const;

  Entries entries_;
  std::vector<Pattern> patterns_;
  mutable GlobSet globs_;                                      // It grows as it is used.
  mutable std::vector<GlobSet::State> starts_{GlobSet::dead};  // Of the patterns. They are merged when they are needed.
};

}  // namespace srt::launcher
