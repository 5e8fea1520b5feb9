#include "proxy/os/sockets.hpp"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <array>

namespace srt {
namespace {

// The start of the kernel's tcp_info. The C library's is too short, and the two headers cannot be used together.
struct TcpInfo {
  std::uint8_t state;
  std::array<std::uint8_t, 119> skipped;
  std::uint64_t bytes_acked;
};

int queued_bytes(int socket, unsigned long queue) {
  int count = 0;
  return ::ioctl(socket, queue, &count) == 0 ? count : 0;
}

}  // namespace

std::optional<TcpState> tcp_state_of(int socket) {
  TcpInfo info{};
  socklen_t size = sizeof info;
  if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.bytes_acked == 0) return std::nullopt;
  return TcpState{info.state == TCP_ESTABLISHED, info.bytes_acked};
}

int unread_bytes(int socket) { return queued_bytes(socket, SIOCINQ); }
int unacknowledged_bytes(int socket) { return queued_bytes(socket, SIOCOUTQ); }

sockaddr_storage original_destination(int socket, bool is_v4) {
  constexpr int so_original_dst = 80;  // For both families. The kernel's header for IPv6 is not valid C++.
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  ::getsockopt(socket, is_v4 ? IPPROTO_IP : IPPROTO_IPV6, so_original_dst, &storage, &size);
  return storage;
}

Fd subscribe_to_address_changes() {
  Fd socket(::socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE));
  const sockaddr_nl groups{.nl_family = AF_NETLINK, .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR};
  return ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&groups), sizeof groups) == 0 ? std::move(socket)
                                                                                              : Fd();
}

}  // namespace srt
