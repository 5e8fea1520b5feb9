#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// The directory that git writes for a commit in `directory`, free of links. Empty if there is no repository, or if only
// a `.git` file says where it is: whoever wrote that could have named any repository of the user's.
[[nodiscard]] std::optional<std::string> repository_of(std::string_view directory, const Files& files);

// A warning if the command may write the working directory, and not its repository.
[[nodiscard]] std::vector<std::string> advise_on_commits(const Plan& plan, const Files& files);

}  // namespace srt::launcher
