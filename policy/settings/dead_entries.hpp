#pragma once

#include <string_view>

#include "policy/host_pattern.hpp"

// Entries that are well-formed, yet cannot match what their author meant. Each function says what to write instead, or
// nothing if the entry is sound.
namespace srt::schema {

[[nodiscard]] std::string_view remedy_for_dead_path(std::string_view path);  // Of a file.

// These two begin with the cause.
[[nodiscard]] std::string_view remedy_for_dead_host(const HostPattern& pattern);
[[nodiscard]] std::string_view remedy_for_dead_request_path(std::string_view path);

}  // namespace srt::schema
