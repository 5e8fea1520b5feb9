#pragma once

#include <string_view>

#include "base/json.hpp"

namespace srt {

inline constexpr std::string_view merge_key = "<<";

// Replaces each merge key, which must hold an object or a list of objects, by their members. An object's own keys
// prevail, and then those of the earlier source.
void apply_merge_keys(json::Value& value);

}  // namespace srt
