#pragma once

#include "launcher/plan/precedence.hpp"

namespace srt::launcher {

// The character devices that allowWrite names and no deny does: one by one, by a pattern for the last name that begins
// with no wildcard, or by a directory below /dev.
[[nodiscard]] Result<std::vector<std::string>> devices_for(const RankedLists& ranked,
                                                           const CredentialSettings& credentials, const Caller& caller,
                                                           const Files& files);

}  // namespace srt::launcher
