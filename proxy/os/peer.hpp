#pragma once

#include <cstdint>

#include "base/error.hpp"

namespace srt {

// The user of the process that connected to this Unix socket. Fails unless that process is known to be in our own user
// and network namespaces, which no sandboxed command is.
[[nodiscard]] Result<std::uint32_t> unconfined_user_at(int connection);

// False too if the kernel cannot tell.
[[nodiscard]] bool is_in_our_network(int socket);

}  // namespace srt
