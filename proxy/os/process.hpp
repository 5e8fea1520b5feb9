#pragma once

#include <optional>

namespace srt {

// What libuv does not tell of this process. Each is empty if /proc does not either.
[[nodiscard]] std::optional<double> virtual_bytes();
[[nodiscard]] std::optional<double> start_time();  // In Unix time.
[[nodiscard]] std::optional<double> open_descriptors();

// Keeps all but the standard streams from a program that we start.
void close_all_on_exec();

}  // namespace srt
