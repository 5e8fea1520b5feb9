#pragma once

#include <expected>
#include <string_view>

#include "base/json.hpp"

namespace srt {

// One YAML document, from the output of decode_text(), under the rules of json::parse(). Aliases and merge keys are
// expanded, within a limit. Tags are refused, and an unquoted scalar is a number only if JSON would spell it so.
[[nodiscard]] std::expected<json::Value, json::SyntaxError> parse_yaml(std::string_view text);

}  // namespace srt
