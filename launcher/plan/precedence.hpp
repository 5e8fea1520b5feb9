#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// The file lists of combined settings, arranged so that only the profile that hides a path can reopen part of it.
struct RankedLists {
  FilesystemSettings lists;             // Without the allows that lose, and without the next.
  std::vector<PathEntry> final_denies;  // The read denies that their own profile does not reopen.
};

[[nodiscard]] Result<RankedLists> let_denies_win(const FilesystemSettings& lists, const Caller& caller,
                                                 const Files& files, std::vector<std::string>& warnings);

// What the entries alone say, with no search, guard or mount.
[[nodiscard]] PathRules rules_as_listed(const RankedLists& ranked, const CredentialSettings& credentials,
                                        const Caller& caller, const Files& files);

}  // namespace srt::launcher
