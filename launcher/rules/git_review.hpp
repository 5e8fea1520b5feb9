#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace srt::launcher {

// Whose configuration it is. One that the command is setting up may also have what `git init` and `git clone` write.
enum class GitConfigOf : std::uint8_t { host, new_repository, new_submodule };

// Why a configuration may not change from `before` to `after`. Nothing if only harmless keys do.
[[nodiscard]] std::optional<std::string> objection_to_change(std::string_view before, std::string_view after,
                                                             GitConfigOf whose);

}  // namespace srt::launcher
