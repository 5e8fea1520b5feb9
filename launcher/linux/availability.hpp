#pragma once

#include <string>

// Whether this machine lets the broker run. Each answer is a clause that says why not, or else is empty.
namespace srt::launcher {

// To be shown the command's calls, which is enough to report refused writes.
[[nodiscard]] std::string obstacle_to_listening();
// To make them in the command's place too.
[[nodiscard]] std::string obstacle_to_broker();

}  // namespace srt::launcher
