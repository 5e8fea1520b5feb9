#include "proxy/os/datagram.hpp"

#include <netinet/in.h>

#include <utility>

namespace srt {

void note_destinations(int socket) {
  const int on = 1;
  if (::setsockopt(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof on) != 0)
    ::setsockopt(socket, IPPROTO_IP, IP_PKTINFO, &on, sizeof on);
}

bool Datagram::receive(int socket, std::span<char> buffer) {
  iovec data{buffer.data(), buffer.size()};
  message_ = {.msg_name = &sender_,
              .msg_namelen = sizeof sender_,
              .msg_iov = &data,
              .msg_iovlen = 1,
              .msg_control = control_.data(),
              .msg_controllen = control_.size()};
  const auto size = ::recvmsg(socket, &message_, MSG_DONTWAIT);
  message_.msg_iov = nullptr;
  if (size < 0) return false;
  socket_ = socket;
  bytes_ = {buffer.data(), static_cast<std::size_t>(size)};
  return true;
}

// Whoever else holds the socket can have it bring other control messages, which must not go out with our privileges.
void Datagram::reply(std::string_view bytes) {
  iovec data{const_cast<char*>(bytes.data()), bytes.size()};
  msghdr answer{.msg_name = &sender_, .msg_namelen = message_.msg_namelen, .msg_iov = &data, .msg_iovlen = 1};
  for (cmsghdr* part = CMSG_FIRSTHDR(&message_); part != nullptr; part = CMSG_NXTHDR(&message_, part)) {
    const std::pair kind(part->cmsg_level, part->cmsg_type);
    if (kind != std::pair<int, int>(IPPROTO_IPV6, IPV6_PKTINFO) && kind != std::pair<int, int>(IPPROTO_IP, IP_PKTINFO))
      continue;
    answer.msg_control = part;
    answer.msg_controllen = part->cmsg_len;
  }
  ::sendmsg(socket_, &answer, MSG_DONTWAIT);
}

}  // namespace srt
