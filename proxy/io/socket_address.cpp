#include "proxy/io/socket_address.hpp"

#include <netinet/in.h>
#include <sys/un.h>

#include <cstring>

#include "proxy/os/sockets.hpp"

namespace srt {

void SocketAddress::assign(const auto& address) {
  std::memcpy(&storage_, &address, sizeof address);
  size_ = sizeof address;
}

SocketAddress::SocketAddress(const Endpoint& endpoint) {
  const auto bytes = endpoint.address.bytes();
  if (endpoint.address.is_v4()) {
    sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    std::memcpy(&address.sin_addr, bytes.data(), sizeof address.sin_addr);
    assign(address);
  } else {
    sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(&address.sin6_addr, bytes.data(), sizeof address.sin6_addr);
    assign(address);
  }
}

Result<SocketAddress> SocketAddress::of_path(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path || path.contains('\0')) {
    return fail("the path of a Unix socket must have 1 to {} bytes", sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  SocketAddress result;
  result.assign(address);
  return result;
}

std::optional<Endpoint> endpoint_of(const sockaddr* address) {
  const auto make = [](const auto& bytes, in_port_t port) {
    return Endpoint{IpAddress::from_bytes({reinterpret_cast<const std::uint8_t*>(&bytes), sizeof bytes}), ntohs(port)};
  };
  if (address == nullptr) return std::nullopt;
  if (address->sa_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(address);
    return make(v4->sin_addr, v4->sin_port);
  }
  if (address->sa_family == AF_INET6) {
    const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address);
    return make(v6->sin6_addr, v6->sin6_port);
  }
  return std::nullopt;
}

std::optional<Endpoint> bound_endpoint(int socket) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  return ::getsockname(socket, address, &size) == 0 ? endpoint_of(address) : std::nullopt;
}

std::optional<Endpoint> redirected_endpoint(int socket) {
  const auto local = bound_endpoint(socket);
  const sockaddr_storage original = local ? original_destination(socket, local->address.is_v4()) : sockaddr_storage();
  return endpoint_of(reinterpret_cast<const sockaddr*>(&original));
}

Fd accept_from(int listener, std::optional<Endpoint>& peer) {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  Fd connection(::accept4(listener, address, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  peer = endpoint_of(address);
  return connection;
}

int option_of(int socket, int level, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  return ::getsockopt(socket, level, name, &value, &size) == 0 ? value : -1;
}

bool set_option(int socket, int level, int name, int value) {
  return ::setsockopt(socket, level, name, &value, sizeof value) == 0;
}

void set_reset_on_close(int socket, bool on) {
  const linger setting{.l_onoff = on ? 1 : 0, .l_linger = 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &setting, sizeof setting);
}

bool resets_on_close(int socket) {
  linger setting{};
  socklen_t size = sizeof setting;
  return ::getsockopt(socket, SOL_SOCKET, SO_LINGER, &setting, &size) == 0 && setting.l_onoff != 0 &&
         setting.l_linger == 0;
}

}  // namespace srt
