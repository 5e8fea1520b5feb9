#pragma once

#include <string>
#include <string_view>

// A target here is in origin form, with any query and no fragment.
namespace srt {

// Whether its path has a dot segment (`%2e` counts as a dot), more than one leading `/`, or a backslash.
[[nodiscard]] bool is_ambiguous(std::string_view target);

// With `\` read as `/`, dot segments resolved and one leading `/`. The query stays as it is.
[[nodiscard]] std::string normalised(std::string_view target);

}  // namespace srt
