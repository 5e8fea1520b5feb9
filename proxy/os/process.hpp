#pragma once

#include <optional>

#include "base/error.hpp"

namespace srt {

// What libuv does not tell of this process. Each is empty if /proc does not either.
[[nodiscard]] std::optional<double> virtual_bytes();
[[nodiscard]] std::optional<double> start_time();  // In Unix time.
[[nodiscard]] std::optional<double> open_descriptors();

// How many cores' worth of time its control groups allow it, rounded up. Empty if they set no limit.
[[nodiscard]] std::optional<std::size_t> cpu_quota();

void release_free_memory();  // To the system, after work that needed much for a moment.

// Closes every descriptor above this one.
void close_all_above(int fd);

// Keeps all but the standard streams from a program that we start.
void close_all_on_exec();

// Takes from every thread what a serving proxy never needs, and what someone who had taken it over would want: new
// privileges, other programs and other processes' memory. Nor can its own be read or dumped.
[[nodiscard]] Result<> confine_this_process();

[[nodiscard]] Result<> forbid_core_dumps();  // The last of those alone.

}  // namespace srt
