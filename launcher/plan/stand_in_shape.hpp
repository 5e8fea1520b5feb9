#pragma once

#include <string_view>

#include "launcher/plan/plan.hpp"

// Git overlooks a socket. But host programs open the dot files of a home directory and the contents of .git, and there
// a stand-in has to be what they expect. `home` is free of links.
namespace srt::launcher {

// For a name that is missing at launch.
[[nodiscard]] StandIn::Shape shape_for_absent(const Resolved& missing, std::string_view home);

// For one that the host removes later, and that had the shape `before`.
[[nodiscard]] StandIn::Shape shape_for_removed(std::string_view path, StandIn::Shape before, std::string_view home);

}  // namespace srt::launcher
