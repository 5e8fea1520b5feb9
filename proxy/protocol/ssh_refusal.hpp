#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace srt::ssh {

inline constexpr std::uint16_t port = 22;
inline constexpr std::string_view start_of_banner = "SSH-";

// What an SSH client needs to show `reason`: a banner and a disconnect message (RFC 4253).
[[nodiscard]] std::string refusal(std::string_view reason);

}  // namespace srt::ssh
