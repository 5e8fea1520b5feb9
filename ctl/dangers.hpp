#pragma once

#include <string>
#include <vector>

#include "policy/host.hpp"

namespace srt::ctl {

// The user's own places. Each is absolute, and `home` is empty if there is none.
struct Places {
  std::string home;
  std::vector<std::string> programs;  // The directories of PATH.
};

[[nodiscard]] bool lies_in(std::string_view path, std::string_view tree);

// Why to think twice before allowing it; empty if there is no particular reason.
[[nodiscard]] std::string_view danger_of(const Host& host);
[[nodiscard]] std::string_view danger_of_writing(std::string_view path, const Places& places);

}  // namespace srt::ctl
