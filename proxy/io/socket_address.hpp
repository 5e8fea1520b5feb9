#pragma once

#include <sys/socket.h>

#include <optional>
#include <string_view>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "policy/ip_address.hpp"

namespace srt {

// An address as the kernel takes it.
class SocketAddress {
 public:
  explicit SocketAddress(const Endpoint& endpoint);
  [[nodiscard]] static Result<SocketAddress> of_path(std::string_view path);

  [[nodiscard]] int family() const { return storage_.ss_family; }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  explicit SocketAddress() = default;
  void assign(const auto& address);

  sockaddr_storage storage_{};
  socklen_t size_ = 0;
};

// Empty for anything but IPv4 and IPv6.
[[nodiscard]] std::optional<Endpoint> endpoint_of(const sockaddr* address);
[[nodiscard]] std::optional<Endpoint> bound_endpoint(int socket);
// Where a client that netfilter redirected to us was going.
[[nodiscard]] std::optional<Endpoint> redirected_endpoint(int socket);

// A non-blocking connection; if there is none, errno says why. A Unix socket's peer has no address.
[[nodiscard]] Fd accept_from(int listener, std::optional<Endpoint>& peer);

[[nodiscard]] int option_of(int socket, int level, int name);  // -1 on failure.
bool set_option(int socket, int level, int name, int value);
// On or off, close() then returns at once. A TCP listener hands it on to the connections that arrive afterwards.
void set_reset_on_close(int socket, bool on);
[[nodiscard]] bool resets_on_close(int socket);

}  // namespace srt
