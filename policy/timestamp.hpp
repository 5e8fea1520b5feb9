#pragma once

#include <chrono>
#include <string>

namespace srt {

// RFC 3339, in UTC and to the millisecond.
[[nodiscard]] std::string timestamp(std::chrono::system_clock::time_point time);

}  // namespace srt
