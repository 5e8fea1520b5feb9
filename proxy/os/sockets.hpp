#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace srt {

struct TcpState {
  bool open;                   // At this instant, which the loop may not have heard of yet.
  std::uint64_t acknowledged;  // Bytes, in the connection's life.
};

// Empty for a Unix socket, or if the kernel does not count.
[[nodiscard]] std::optional<TcpState> tcp_state_of(int socket);

// Both are 0 if the kernel cannot tell.
[[nodiscard]] int unread_bytes(int socket);
[[nodiscard]] int unacknowledged_bytes(int socket);

// Where a client that netfilter redirected to us was going. It has no family if that is not known.
[[nodiscard]] sockaddr_storage original_destination(int socket, bool is_v4);

// A non-blocking socket that turns readable when an interface gains or loses an address.
[[nodiscard]] Fd subscribe_to_address_changes();

// The user of the process that connected to this Unix socket. Fails unless that process is known to be in our own user
// and network namespaces, which no sandboxed command is.
[[nodiscard]] Result<std::uint32_t> unconfined_user_at(int connection);

// False too if the kernel cannot tell.
[[nodiscard]] bool is_in_our_network(int socket);

}  // namespace srt
