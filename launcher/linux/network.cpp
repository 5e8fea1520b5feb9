#include "launcher/linux/network.hpp"

#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "launcher/plan/plan.hpp"

namespace srt::launcher {
namespace {

constexpr int socket_type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;

template <class Address>
bool listen_on(const Fd& socket, const Address& address) {
  return bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
         listen(socket.get(), SOMAXCONN) == 0;
}

// Some clients try only the first address of `localhost`, which may be ::1. One wildcard socket serves both
// families, and loopback is all there is here.
Result<Fd> open_port(std::uint16_t port) {
  const int off = 0;
  Fd listener(socket(AF_INET6, socket_type, 0));
  if (listener && setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off) == 0 &&
      listen_on(listener, sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(port)})) {
    return listener;
  }
  listener.reset(socket(AF_INET, socket_type, 0));
  if (listener && listen_on(listener, sockaddr_in{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}})) return listener;
  return fail_errno("cannot listen on port {} in the sandbox", port);
}

}  // namespace

Result<std::vector<Fd>> open_proxy_ports() {
  const Fd control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq loopback{.ifr_ifrn = {"lo"}};
  loopback.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  if (!control || ioctl(control.get(), SIOCSIFFLAGS, &loopback) != 0) {
    return fail_errno("cannot bring up the sandbox's loopback");
  }
  std::vector<Fd> listeners;
  for (const std::uint16_t port : {http_port, socks_port}) {
    auto listener = open_port(port);
    if (!listener) return failure_of(listener);
    listeners.push_back(std::move(*listener));
  }
  return listeners;
}

}  // namespace srt::launcher
