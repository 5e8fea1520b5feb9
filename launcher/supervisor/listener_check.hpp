#pragma once

#include <string>

#include "base/fd.hpp"

namespace srt::launcher {

// Fails unless whoever listens at the other end of `connection` may be told secrets: our own user, root, or the owner
// of the socket's directory, if nobody else could have put a socket at `path`. `file` is the socket that was dialled.
[[nodiscard]] Result<> check_listener(const Fd& connection, const Fd& file, const std::string& path);

}  // namespace srt::launcher
