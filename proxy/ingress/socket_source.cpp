#include "proxy/ingress/socket_source.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "proxy/io/socket_address.hpp"

namespace srt {
namespace {

bool start_connecting(int socket, std::uint16_t port) {
  if (option_of(socket, SOL_SOCKET, SO_PROTOCOL) != IPPROTO_TCP || !set_nonblocking(socket)) return false;
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  const bool is_v4 = option_of(socket, SOL_SOCKET, SO_DOMAIN) == AF_INET;
  const SocketAddress address(Endpoint{*IpAddress::parse(is_v4 ? "127.0.0.1" : "::1"), port});
  return ::connect(socket, address.get(), address.size()) == 0 || errno == EINPROGRESS;
}

}  // namespace

Task<std::vector<Fd>> SocketSource::fetch() {
  std::vector<Fd> sockets;
  for (char byte = 0; true;) {
    if (!std::exchange(has_asked_, true) && ::send(channel_.fd(), &byte, 1, MSG_DONTWAIT | MSG_NOSIGNAL) != 1) break;
    if (channel_.readable()) {
      if (receive_with_fds(channel_.fd(), {&byte, 1}, sockets) >= 0 || errno != EAGAIN) break;
      channel_.read_blocked();
    }
    co_await next(channel_.changed());
  }
  has_asked_ = false;
  co_return sockets;
}

Task<std::unique_ptr<Socket>> connect_inside(Loop& loop, std::vector<Fd> sockets, std::uint16_t port) {
  for (Fd& fd : sockets) {
    if (!start_connecting(fd.get(), port)) continue;
    auto socket = std::make_unique<Socket>(loop, std::move(fd), Socket::State::connecting);
    while (!socket->writable()) co_await next(socket->changed());
    if (socket->connect_error() == 0) co_return socket;
  }
  co_return nullptr;
}

}  // namespace srt
