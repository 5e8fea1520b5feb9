#pragma once

#include <chrono>

namespace srt {

using Duration = std::chrono::milliseconds;
using namespace std::chrono_literals;

}  // namespace srt
