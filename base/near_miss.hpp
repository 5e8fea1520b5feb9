#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace srt {

// The one of `known` that `word` is most likely a slip for; none if all are far from it.
[[nodiscard]] std::optional<std::string_view> near_miss(std::string_view word, std::span<const std::string_view> known);

}  // namespace srt
