#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace srt {

// Converts UTF-16, or gives nothing if that is damaged. Anything else stays as it is.
[[nodiscard]] std::optional<std::string> as_utf8(std::string_view bytes);

// UTF-8 or UTF-16 as an editor saves it, turned into valid UTF-8 with no byte-order mark, LF line ends, and no other
// control character below U+0020 than tab.
[[nodiscard]] std::expected<std::string, json::SyntaxError> decode_text(std::string_view bytes);

}  // namespace srt
