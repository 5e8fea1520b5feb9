#pragma once

#include <map>
#include <string>
#include <vector>

#include "launcher/plan/path.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// The file rules on real paths, and what follows from them. Give it the writable roots before any allow_read().
class Rules {
 public:
  Rules(const Files& files, std::string home) : files_(files), home_(std::move(home)) {}

  // Each takes an absolute path as spelt.
  void allow_write(const std::vector<std::string>& paths);
  void allow_scratch(const std::string& directory);
  void allow_read(const std::string& path);
  void allow_read_unless_named(const std::string& path);  // Yields to a deny of that very path.
  void deny_read(const std::string& path);
  void conceal(const std::string& path);  // A deny that wins over the allows so far.
  void deny_write(const std::string& path);
  void deny_write_if_present(const std::string& path);

  [[nodiscard]] Access access(std::string_view real_path) const;
  [[nodiscard]] bool grants_writing_in(std::string_view real_directory) const;

  // An earlier command could have made a link in a writable tree, so no grant goes through one.
  [[nodiscard]] bool passes_writable_link(const Resolved& resolved) const;

  [[nodiscard]] FilePlan plan() const;
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  void add(PathSet& list, const Resolved& resolved);
  void deny_write(const Resolved& resolved);
  void deny_creation(const Resolved& resolved);
  void hold(const Resolved& resolved);
  [[nodiscard]] bool is_hidden(std::string_view path) const;
  [[nodiscard]] std::vector<std::string> pins(const FilePlan& plan) const;

  const Files& files_;
  std::string home_;
  PathSet allow_write_, deny_write_, allow_read_, deny_read_, scratch_;
  PathSet held_;  // Must stay where they are, or a deny would come to mean something else.
  std::map<std::string, bool, TreeOrder> is_directory_{{"/", true}};  // Every path in the lists.
  std::map<std::string, StandIn::Shape, TreeOrder> absent_;
  std::map<std::string, std::string, TreeOrder> needed_links_;
  std::vector<std::string> warnings_;
};

}  // namespace srt::launcher
