#pragma once

#include "base/error.hpp"

namespace srt {

// Takes from every thread what a serving proxy never needs, and what someone who had taken it over would want: new
// privileges, other programs and other processes' memory. Nor can its own be read or dumped.
[[nodiscard]] Result<> confine_this_process();

[[nodiscard]] Result<> forbid_core_dumps();  // The last of those alone.

}  // namespace srt
