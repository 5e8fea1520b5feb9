#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/rules/git_review.hpp"
#include "launcher/rules/path_rules.hpp"
#include "launcher/rules/protected_names.hpp"

namespace srt::launcher {

enum class Change : std::uint8_t {
  // To what exists.
  write,
  alter,  // Its mode, owner, times or attributes.
  shut,   // Altering a directory so that its owner cannot look inside.
  probe,  // Flipping nothing but the owner's right to execute a file, as `git init` does to see whether it can.
  remove,
  // Of a name that does not.
  make_file,  // Also a FIFO or a socket.
  make_directory,
  make_link,
};

[[nodiscard]] Change making(Kind kind);

struct Verdict {
  struct Refusal {
    std::string path;
    std::string rule;
    bool is_outside_grants = false;
  };

  std::vector<Refusal> refusals;
  // It matters who made this name. So note it if the change makes it, and forget it if the change removes it.
  bool tracks_maker = false;
  // The file or link may be made, but with this content or target and no other.
  std::optional<std::string> content;
  // The rename replaces git's configuration, and stands only if objection_to_change() has none.
  std::optional<GitConfigOf> review;

  [[nodiscard]] bool allows() const { return refusals.empty(); }
  void add(Verdict other);
};

// Says whether an operation may be done to a path that is free of links. It looks at files only to learn who made a
// name and what a directory holds.
class Judge {
 public:
  enum class Letters : std::uint8_t { exact, lower_case };  // As the rules are.

  // `protection` is null if no name is protected.
  Judge(const PathRules& rules, const Protection* protection, const Files& files, const IsOwn& is_own,
        Letters letters = Letters::exact)
      : rules_(rules), protection_(protection), files_(files), is_own_(is_own), letters_(letters) {}

  [[nodiscard]] Verdict change(Change change, const std::string& path) const;
  // Of a name for something that exists already.
  [[nodiscard]] Verdict arrival(Kind kind, const std::string& path) const;
  // All that a directory holds goes with it.
  [[nodiscard]] Verdict rename(Kind kind, const std::string& from, const std::string& to, bool replaces) const;

 private:
  struct Operation {
    Change change;
    std::string path;
    bool arrives = false;
  };
  // What a path is to git.
  struct GitPart {
    enum class Role : std::uint8_t { other, way, directory, hooks, config, lock, commondir };
    Role role = Role::other;
    std::string directory;  // The repository's own, if the path is in one.
  };

  [[nodiscard]] Verdict judge(const Operation& operation) const;
  [[nodiscard]] std::optional<Verdict> refusal_by_lists(const Operation& operation, const Standing& standing) const;
  [[nodiscard]] bool is_protected(const Operation& operation) const;
  [[nodiscard]] std::optional<Verdict::Refusal> refusal_inside(const std::string& from, const std::string& to) const;
  [[nodiscard]] bool may_restrict_inside(const std::string& directory) const;
  [[nodiscard]] bool is_foreign(std::string_view path) const;
  [[nodiscard]] std::string spelt(const std::string& path) const;

  // In judge_git.cpp.
  [[nodiscard]] std::vector<GitPart> git_parts_of(const std::string& path) const;
  [[nodiscard]] GitPart part_within(std::string_view git, std::string_view path) const;
  [[nodiscard]] GitPart part_within_modules(std::string_view modules, std::string_view path) const;
  [[nodiscard]] bool git_allows(const Operation& operation, Verdict& verdict) const;
  [[nodiscard]] bool part_allows(const Operation& operation, const GitPart& part, Verdict& verdict) const;
  [[nodiscard]] bool may_change_pointer(const Operation& operation) const;
  [[nodiscard]] bool may_make_pointer(const Operation& operation, Verdict& verdict) const;
  [[nodiscard]] GitConfigOf owner_of(const GitPart& config) const;
  [[nodiscard]] std::optional<GitConfigOf> config_to_review(const std::string& from, const std::string& to) const;

  const PathRules& rules_;
  const Protection* protection_;
  const Files& files_;
  const IsOwn& is_own_;
  Letters letters_;
};

}  // namespace srt::launcher
