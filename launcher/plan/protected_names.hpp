#pragma once

#include <string>

#include "launcher/plan/rules.hpp"
#include "launcher/plan/search.hpp"

namespace srt::launcher {

// Denies writes to the names that programs on the host run or obey, which no allowWrite covers.
class ProtectedNames {
 public:
  ProtectedNames(const Settings& settings, const Files& files, Rules& rules)
      : depth_(settings.mandatory_deny_search_depth),
        allows_git_config_(settings.filesystem.allow_git_config),
        files_(files),
        rules_(rules) {}

  // Those further down are left to `search`. Pass each repository that it finds to protect_repository().
  void protect_in(const std::string& directory, Search& search);
  void protect_repository(const std::string& dot_git);

 private:
  void seek_below(const std::string& directory, Search& search) const;
  void protect_hooks_and_config(const std::string& directory);
  void protect_redirections(const std::string& directory);
  void protect_inner_repositories(const std::string& directory, bool is_repository);

  int depth_;
  bool allows_git_config_;
  const Files& files_;
  Rules& rules_;
};

}  // namespace srt::launcher
