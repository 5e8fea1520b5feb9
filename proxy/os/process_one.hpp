#pragma once

#include "base/error.hpp"

namespace srt {

// In a container we may be process 1, which inherits every orphan and is spared each signal that it has no handler
// for. This then returns in a child. The parent passes signals on, reaps, and exits as the child does. Call it before
// there is a second thread.
[[nodiscard]] Result<> leave_process_one();

[[nodiscard]] bool is_under_process_one();  // Whether that has happened.

}  // namespace srt
