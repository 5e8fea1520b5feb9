#include "proxy/os/sockets.hpp"

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <array>
#include <optional>

#include "base/fd.hpp"
#include "base/units.hpp"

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

// Linux 5.14 has it.
std::optional<std::uint64_t> network_of(int socket) {
  constexpr int so_netns_cookie = 71;
  std::uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  return ::getsockopt(socket, SOL_SOCKET, so_netns_cookie, &cookie, &size) == 0 ? std::optional(cookie) : std::nullopt;
}

// Empty if we may not look at that process.
std::optional<bool> shares_namespace(pid_t process, std::string_view kind) {
  struct stat ours{};
  struct stat theirs{};
  if (::stat(fmt::format("/proc/self/ns/{}", kind).c_str(), &ours) != 0) return std::nullopt;
  if (::stat(fmt::format("/proc/{}/ns/{}", process, kind).c_str(), &theirs) != 0) return std::nullopt;
  return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

// Anyone may read a process's map, and it takes privilege to give another namespace all the ids of ours.
bool has_our_user_ids(pid_t process) {
  const auto ours = read_file("/proc/self/uid_map", 64 * kib);
  const auto theirs = read_file(fmt::format("/proc/{}/uid_map", process), 64 * kib);
  return ours && theirs && *ours == *theirs;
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

bool is_in_our_network(int socket) {
  static const auto ours = network_of(Fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)).get());
  return ours && network_of(socket) == ours;
}

Result<std::uint32_t> unconfined_user_at(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return fail_errno("cannot tell who this is");
  }

  // Our end of the connection belongs to the peer's network. Unlike a process id, that cannot pass to someone else.
  const bool same_network =
      network_of(connection) ? is_in_our_network(connection) : shares_namespace(peer.pid, "net").value_or(false);
  if (!same_network) return fail("only a program in the proxy's network namespace may use this socket");
  const std::optional<bool> same_users = shares_namespace(peer.pid, "user");
  if (!(same_users ? *same_users : has_our_user_ids(peer.pid))) {
    return fail("only a program that the proxy can see in its own user namespace may use this socket");
  }
  return peer.uid;
}

}  // namespace srt
