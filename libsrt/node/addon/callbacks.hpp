#pragma once

#include "libsrt/node/addon/inbox.hpp"

namespace srt::node {

// For those `kinds` of question. Each goes to the inbox's receiver as a `Question` of native.ts, and fails unless that
// answers in time.
[[nodiscard]] Callbacks callbacks_for(const std::vector<std::string>& kinds, const std::shared_ptr<Inbox>& inbox,
                                      std::chrono::milliseconds time_to_answer);

}  // namespace srt::node
