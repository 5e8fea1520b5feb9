#pragma once

#include <string>
#include <string_view>

#include "launcher/plan/plan.hpp"

// The socket of mitmProxy, which must never be one that the command chose.
namespace srt::launcher {

// What the proxy is given in the place of a socket that it must not dial.
inline constexpr std::string_view no_socket = "/dev/null";

// Decides the reach of `plan.proxy.mitm_socket`, given what the command can write.
void place_mitm_socket(Plan& plan, const FilesystemSettings& settings, const Files& files);

// The path by which the proxy may dial a socket that an update names. The command is already running, so there is none
// if it could have put something there.
[[nodiscard]] Result<std::string> vet_late_socket(std::string_view text, const Plan& plan, const Files& files);

}  // namespace srt::launcher
