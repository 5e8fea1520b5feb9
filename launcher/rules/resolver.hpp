#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "launcher/rules/path_rules.hpp"
#include "launcher/rules/repositories.hpp"

namespace srt::launcher {

struct Rule {
  std::string path;    // Absolute, as spelt.
  std::string origin;  // The entry that asks for it, or our own reason.
};

// What holds the write rules.
enum class Enforcer : std::uint8_t { broker, mounts };

// What mounts need in order to deny a name that does not exist.
enum class IfAbsent : std::uint8_t {
  stand_in_for_file,
  stand_in_for_directory,
  nothing,
  made_by_launcher,  // It will be there in time.
};

struct Denial {
  Purpose purpose;
  Rule rule;            // For a pattern, its path is the directory where that starts.
  std::string pattern;  // Empty if there is none.
  IfAbsent if_absent = IfAbsent::stand_in_for_file;
};

// The rules in a form that outlasts changes to the files. A grant is resolved once, so that no link can widen it later.
struct RuleBook {
  PathRules grants;
  std::vector<Denial> denials;
  std::vector<Match> linked;  // What read patterns reached through links at launch.
  std::optional<Protection> protection;
};

// What the rules come to, with the files as they are.
struct Resolution {
  using Links = std::map<std::string, std::string, TreeOrder>;  // And their targets.

  PathRules rules;
  std::map<std::string, std::string, TreeOrder> masks;  // What concealed files read as.
  Links needed_links;                                   // To reach what is allowed.
  Links added_links;
  Links held_links;  // On the way to what is denied.
  // Only for mounts: the denied names that need a stand-in, and whether that is for a directory.
  std::map<std::string, bool, TreeOrder> absent;
  PathSet pinned;  // With all above them.
  std::vector<std::string> warnings;
};

// Turns rules as they are spelt into rules on real paths. Give it the writable roots before any allow_read().
class RuleResolver {
 public:
  RuleResolver(const Files& files, Enforcer enforcer, IsOwn is_own = nothing_is_own);

  // What a book says now. `matches` are those of a survey() of it.
  [[nodiscard]] static PathRules resolve_again(const RuleBook& book, std::span<const Match> matches, const Files& files,
                                               IsOwn is_own = nothing_is_own);

  void allow_write(const std::vector<Rule>& rules);
  void allow_write_pattern(const Rule& start, std::string pattern);
  void allow_scratch(const Rule& rule);                 // It may be missing.
  void allow_temporary(const Rule& rule);               // Its last name may be missing.
  void take_from_host(const Rule& rule);                // For what lies in scratch space, and is of no use as a copy.
  void add_link(std::string path, std::string target);  // One that only the sandbox has. `path` is free of links.
  void allow_read(const Rule& rule);
  void allow_read_pattern(const Rule& start, std::string pattern);

  void deny(Denial denial);
  void deny_write(Rule rule, IfAbsent if_absent = IfAbsent::stand_in_for_file);
  void conceal(Rule rule);
  void mask(Rule rule, std::string content);  // Conceals a file, and shows `content` in its place.

  void protect(Protection protection);
  // Resolves the names of the top level, and finds the repositories there and above.
  void resolve_protection();
  void apply(const Match& match);

  // An earlier command could have made a link in a writable tree, so no grant goes through one.
  [[nodiscard]] bool passes_writable_link(const Resolved& resolved) const;
  // Whether only a rule keeps the command from making the path lead to another file.
  [[nodiscard]] bool is_replaceable(const Resolved& resolved) const;

  [[nodiscard]] const PathRules& rules() const { return resolution_.rules; }
  [[nodiscard]] const RuleBook& book() const { return book_; }
  [[nodiscard]] const Resolution& resolution() const { return resolution_; }

 private:
  static bool nothing_is_own(const std::string& /*path*/) { return false; }

  void grant(std::string_view path, Purpose purpose, std::string_view origin);
  void grant_pattern(PathRules::Pattern pattern);
  void resolve_denial(const Denial& denial);
  void hide(const Resolved& resolved, Purpose purpose, const Rule& rule);
  void deny_changes(const Resolved& resolved, Purpose purpose, std::string_view origin, IfAbsent if_absent);
  void deny_by_mount(const Resolved& resolved, std::string_view origin, IfAbsent if_absent);
  void hold_way_to(const Resolved& resolved, Purpose purpose, std::string_view origin);
  void protect_git_paths();
  void protect_nested_pointer(const std::string& path);
  void protect_git_directory(const std::string& path);
  void protect_name(const std::string& path, Purpose purpose, IfAbsent if_absent);
  void add(std::string_view path, Purpose purpose, std::string_view origin);

  const Files& files_;
  Enforcer enforcer_;
  IsOwn is_own_;
  RuleBook book_;
  Resolution resolution_;
  std::optional<RepositoryFinder> repositories_;
};

// Walks the files for what the rules' patterns match, of those with `wanted` purposes. With Purpose::protected_name,
// also for protected names and repositories below the top level.
[[nodiscard]] std::vector<Match> survey(const PathRules& rules, const std::optional<Protection>& protection,
                                        Purposes wanted, const Files& files);

}  // namespace srt::launcher
