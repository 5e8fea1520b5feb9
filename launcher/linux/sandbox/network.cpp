#include "launcher/linux/sandbox/network.hpp"

#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

#include "base/remedy.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/sandbox/redirect.hpp"

namespace srt::launcher {
namespace {

using control::Role;

Fd new_socket(int family, int type = SOCK_STREAM) { return Fd(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)); }

bool set_option(const Fd& socket, int level, int name, int value) {
  return socket && setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

bool bind_to(const Fd& socket, const auto& address) {
  return socket && bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// A connection inherits TCP_NODELAY when it arrives, and the first arrives before there is a proxy to set it.
Fd listen_on(Fd socket, const auto& address) {
  if (!set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1)) return {};
  return bind_to(socket, address) && listen(socket.get(), SOMAXCONN) == 0 ? std::move(socket) : Fd();
}

sockaddr_in ipv4_loopback(std::uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}}; }

// Some clients try only the first address of `localhost`, which may be ::1. One wildcard socket serves both
// families, and loopback is all there is here.
Result<> add_own_port(ProxySockets& sockets, Role role, std::uint16_t port) {
  Fd listener = new_socket(AF_INET6);
  if (set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0)) {
    listener = listen_on(std::move(listener), sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(port)});
  } else {
    listener = listen_on(new_socket(AF_INET), ipv4_loopback(port));
  }
  if (!listener) return fail_errno("cannot listen on port {} in the sandbox", port);
  sockets.push_back({{role}, std::move(listener)});
  return {};
}

// On every address, since programs have 127.0.0.53 and others built in. The reply must come from the one that was
// asked.
Fd open_dns_datagrams() {
  Fd both = new_socket(AF_INET6, SOCK_DGRAM);
  if (set_option(both, IPPROTO_IPV6, IPV6_V6ONLY, 0) && set_option(both, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1)) {
    return bind_to(both, sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(dns_port)}) ? std::move(both) : Fd();
  }
  Fd ipv4 = new_socket(AF_INET, SOCK_DGRAM);
  return set_option(ipv4, IPPROTO_IP, IP_PKTINFO, 1) && bind_to(ipv4, sockaddr_in{AF_INET, htons(dns_port)})
             ? std::move(ipv4)
             : Fd();
}

// On the two addresses of `localhost` and no others, or on the first if there is no IPv6.
bool add_localhost_port(ProxySockets& sockets, control::SocketUse use, std::uint16_t port) {
  const auto add = [&](int family, const auto& address) {
    Fd listener = new_socket(family);
    if (set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1)) listener = listen_on(std::move(listener), address);
    if (!listener) return false;
    sockets.push_back({use, std::move(listener)});
    return true;
  };
  const sockaddr_in6 ipv6{.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  return add(AF_INET, ipv4_loopback(port)) && (add(AF_INET6, ipv6) || errno == EAFNOSUPPORT || errno == EADDRNOTAVAIL);
}

}  // namespace

Result<ProxySockets> SandboxNetwork::open(const NetworkPlan& plan) {
  ProxySockets sockets;
  if (auto done = make_namespace(); !done) return failure_of(done);
  if (auto done = add_own_port(sockets, Role::http, http_port); !done) return failure_of(done);
  if (auto done = add_own_port(sockets, Role::socks, socks_port); !done) return failure_of(done);
  if (auto done = make_transparent(plan.transparency, sockets); !done) return failure_of(done);
  for (const std::uint16_t port : plan.local_ports) {
    if (!add_localhost_port(sockets, {Role::local_port}, port)) {
      return fail_errno("cannot listen on port {} in the sandbox", port);
    }
  }
  if (plan.published.empty()) return sockets;
  auto source = make_channel(SOCK_SEQPACKET | SOCK_NONBLOCK);
  if (!source) return failure_of(source);
  socket_source_ = std::move(source->first);
  sockets.push_back({{Role::socket_source}, std::move(source->second)});
  return sockets;
}

Result<> SandboxNetwork::enter() const {
  if (setns(namespace_.get(), CLONE_NEWNET) != 0) return fail_errno("cannot enter the sandbox's network namespace");
  return {};
}

Result<> SandboxNetwork::make_namespace() {
  if (unshare(CLONE_NEWNET) != 0) return fail_errno("cannot create a network namespace");
  const Fd control = new_socket(AF_INET, SOCK_DGRAM);
  if (control) namespace_.reset(ioctl(control.get(), SIOCGSKNS));
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  if (namespace_ && ioctl(control.get(), SIOCSIFFLAGS, &loopback) == 0) return {};
  return fail_errno("cannot bring up the sandbox's loopback");
}

Result<> SandboxNetwork::make_transparent(NetworkPlan::Transparency wish, ProxySockets& sockets) {
  if (wish == NetworkPlan::Transparency::off) return {};
  auto redirection = redirect_connections(redirect_port);
  if (!redirection) {
    obstacle_ =
        fmt::format("{}; it needs nftables with the modules nft_chain_nat and nft_redir", redirection.error().message);
    if (wish == NetworkPlan::Transparency::required) return fail("network.transparent: {}", obstacle_);
    return {};
  }
  redirection_ = std::move(*redirection);
  Fd datagrams = open_dns_datagrams();
  if (!datagrams) return fail_errno("cannot open the sandbox's DNS port");
  sockets.push_back({{Role::dns_datagrams}, std::move(datagrams)});
  if (auto done = add_own_port(sockets, Role::dns_streams, dns_port); !done) return done;
  return add_own_port(sockets, Role::redirected, redirect_port);
}

void SandboxNetwork::supply_sockets() {
  char request = 0;
  if (recv(socket_source_.get(), &request, 1, 0) != 1) return socket_source_.reset();
  const std::array made{new_socket(AF_INET), new_socket(AF_INET6)};
  std::vector<int> numbers;
  for (const Fd& socket : made) {
    if (socket) numbers.push_back(socket.get());
  }
  // The proxy waits for an answer, with sockets or without.
  const auto answer = [&](std::span<const int> fds) { return send_with_fds(socket_source_.get(), {&request, 1}, fds); };
  if (!answer(numbers) && !answer({})) socket_source_.reset();
}

Result<ProxySockets> open_published_ports(std::span<const PublishedPort> ports) {
  ProxySockets sockets;
  for (const auto& [on_host, inside] : ports) {
    if (!add_localhost_port(sockets, {Role::published, inside}, on_host)) {
      return with_remedy_for_binding(fail_errno("--publish: cannot listen on the host's port {}", on_host));
    }
  }
  return sockets;
}

}  // namespace srt::launcher
