#pragma once

#include <map>
#include <string>
#include <vector>

#include "launcher/plan/path.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

struct Rule {
  std::string path;    // Absolute, as spelt.
  std::string origin;  // The entry that asks for it, or our own reason.
};

// The file rules on real paths, and what follows from them. Give it the writable roots before any allow_read().
class Rules {
 public:
  Rules(const Files& files, std::string home) : files_(files), home_(std::move(home)) {}

  void allow_write(const std::vector<Rule>& rules);
  void allow_scratch(const Rule& rule);  // Its last name may be missing.
  void allow_read(const Rule& rule);
  void allow_read_unless_named(const Rule& rule);  // Yields to a deny of that very path.
  void deny_read(const Rule& rule);
  void conceal(const Rule& rule);                    // A read deny that no allow reopens, wholly or in part.
  void mask(const Rule& rule, std::string content);  // Conceals a file, and shows `content` in its place.
  void deny_write(const Rule& rule);
  void deny_write_if_present(const Rule& rule);
  void deny_write_of_own_file(const Rule& rule);  // If it is missing, the launcher makes it before the sandbox.
  void hold_way_to(const Resolved& resolved);     // The links and the climbs that lead to something denied.

  [[nodiscard]] Access access(std::string_view real_path) const;
  [[nodiscard]] bool hides_all_of(std::string_view real_path) const;
  [[nodiscard]] bool grants_writing_in(std::string_view real_directory) const;

  // An earlier command could have made a link in a writable tree, so no grant goes through one.
  [[nodiscard]] bool passes_writable_link(const Resolved& resolved) const;

  // Whether only a guard keeps the command from making the path lead to another file.
  [[nodiscard]] bool is_replaceable(const Resolved& resolved) const;

  [[nodiscard]] FilePlan plan() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  using List = std::map<std::string, std::string, TreeOrder>;  // Paths and their origins.

  void add(List& list, const Resolved& resolved, const std::string& origin);
  void deny_write(const Resolved& resolved, const std::string& origin);
  void deny_creation(const Resolved& resolved, const std::string& origin);
  void hold(const Resolved& resolved);
  [[nodiscard]] bool is_hidden(std::string_view path) const;
  [[nodiscard]] std::string origin_of(std::string_view path, Access access) const;
  [[nodiscard]] std::vector<std::string> pins(const FilePlan& plan) const;

  const Files& files_;
  std::string home_;
  List allow_write_, deny_write_, allow_read_, deny_read_, scratch_;
  std::map<std::string, std::optional<std::string>, TreeOrder> concealed_;  // With the mask, if there is one.
  PathSet held_;  // Must stay where they are, or a deny would come to mean something else.
  std::map<std::string, bool, TreeOrder> is_directory_{{"/", true}};  // Every path in the lists.
  std::map<std::string, StandIn::Shape, TreeOrder> absent_;
  std::map<std::string, std::string, TreeOrder> needed_links_, held_links_;
  std::vector<std::string> warnings_;
};

}  // namespace srt::launcher
