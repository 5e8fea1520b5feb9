#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>

#include "launcher/linux/view/directory_watch.hpp"
#include "launcher/linux/view/scaffold.hpp"

namespace srt::launcher {

// A cover is a mount, which the kernel lifts when the host removes the name under it. This puts one on each file that
// comes to be under a read deny, and on each that is to be replaced. After an error the sandbox must end.
class Covers {
 public:
  Covers(const FilePlan& plan, const HostFiles& host, Scaffold& scaffold, DirectoryWatch& watch)
      : plan_(plan), host_(host), scaffold_(scaffold), watch_(watch), search_(host) {}

  void note_islands();  // Before they are mounted, so that no move falls between.
  // The view must be this process's root by now.
  [[nodiscard]] Result<> start(std::span<const ReplacedFile> replaced);
  [[nodiscard]] Result<> update(const PathSet& changed);

  // The directories that patterns reach are looked into a few at a time, by update().
  [[nodiscard]] bool has_work() const { return !queue_.empty(); }

 private:
  [[nodiscard]] Result<> cover_named();
  [[nodiscard]] Result<> check_regions(const Files& watched) const;
  [[nodiscard]] bool has_rule_below(const std::string& directory, Purposes purposes) const;
  [[nodiscard]] bool stays_in_overlay(const std::string& directory) const;
  void add(Search::Visit visit, bool is_urgent);
  [[nodiscard]] Result<> look_into(const std::string& directory, bool is_urgent);
  [[nodiscard]] Result<> hide(const std::string& path, Purpose purpose);
  [[nodiscard]] Result<> replace(const ReplacedFile& file);

  const FilePlan& plan_;
  const HostFiles& host_;
  Scaffold& scaffold_;
  DirectoryWatch& watch_;
  std::span<const ReplacedFile> replaced_;
  std::size_t replacements_made_ = 0;
  std::map<std::string, Fd> islands_;  // Those in which a rule needs the watch.
  PathSet on_the_way_;                 // The directories that cover_named() depends on.

  Search search_;
  std::set<std::pair<const Denial*, std::string>> started_;
  std::vector<Search::Visit> starts_;
  std::map<std::string, std::set<Search::Visit>, TreeOrder> visits_;
  std::map<std::string, Purpose, TreeOrder> matched_links_;
  std::deque<std::pair<std::string, bool>> queue_;  // Directories, and whether a change led to them.
};

}  // namespace srt::launcher
