#pragma once

#include <string_view>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Git overlooks a socket and an empty directory. But host programs open the dot files of a home directory and the
// contents of .git, and there a stand-in has to be what they expect. `home` is free of links.
[[nodiscard]] StandIn::Shape shape_for_absent(std::string_view path, bool is_directory, std::string_view home);

}  // namespace srt::launcher
