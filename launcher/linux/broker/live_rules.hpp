#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>

#include "launcher/linux/broker/noted_files.hpp"
#include "launcher/plan/file_plan.hpp"
#include "launcher/rules/judge.hpp"

namespace srt::launcher {

// The write rules as they stand while the files change. A rule on a name is always exact. Where a link or git's
// configuration leads is looked up again before a verdict, unless that was done only a moment ago: a moment in which
// the command could as well have written first. Safe to use from any thread.
class LiveRules {
 public:
  // `host` shows the files whatever the sandbox hides.
  LiveRules(const FilePlan& plan, const HostFiles& host);

  [[nodiscard]] Verdict ask(const std::function<Verdict(const Judge&)>& question);
  // On changing a file that may have another name than `path`.
  [[nodiscard]] Verdict ask_of_other_names(const struct statx& file, const std::string& path);

  [[nodiscard]] bool leads_to_late_grant(const std::string& directory);
  // Whether the command may change the entry, while the sandbox has only a mirror of its directory.
  [[nodiscard]] bool is_granted_in_mirror(const std::string& path);

  void note_made(const struct statx& file);
  void forget(const struct statx& file);  // Unless it has another name.

 private:
  using Clock = std::chrono::steady_clock;

  // Keeps a chore to a small share of the time.
  class Pace {
   public:
    explicit Pace(int times_its_cost) : factor_(times_its_cost) {}
    void run_if_due(const std::function<void()>& chore);

   private:
    int factor_;
    Clock::time_point next_;
  };

  void refresh();
  void resolve_again();
  [[nodiscard]] bool survey_again();
  void index_files();
  void index_tree(const std::string& path, bool with_contents);
  [[nodiscard]] bool is_own(const std::string& path) const;

  const FilePlan& plan_;
  const HostFiles& host_;
  const IsOwn is_own_ = [this](const std::string& path) { return is_own(path); };

  std::mutex mutex_;  // For all that follows, and for the plan's rules.
  PathRules rules_;
  // Only where a writable tree ignores letter case.
  std::optional<PathRules> rules_in_lower_case_;
  std::optional<Protection> protection_in_lower_case_;
  bool ignores_case_ = false;
  std::optional<NotedFiles> noted_;  // What rules_ were resolved from.
  std::vector<Match> matches_;
  std::multimap<FileId, std::string> denied_files_;
  std::map<FileId, std::int64_t> made_;  // With the times of their birth, since numbers are used again.
  Pace checks_{20}, surveys_{50}, indexes_{10};
};

}  // namespace srt::launcher
