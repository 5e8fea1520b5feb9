#pragma once

#include <string>
#include <string_view>

namespace srt {

// Whether each `%` has two hexadecimal digits after it.
[[nodiscard]] bool has_whole_escapes(std::string_view text);

// A `%` that begins no escape stays, and so does the escape of a character in `kept`.
[[nodiscard]] std::string percent_decoded(std::string_view text, std::string_view kept = {});

}  // namespace srt
