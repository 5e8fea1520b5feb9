#include "launcher/linux/messages.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

#include "base/units.hpp"
#include "launcher/linux/process.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_message_text = 32 * kib;

struct MessageHeader {
  int number;
  Message::Type type;
  Stage stage;
  std::uint16_t unused = 0;
};

bool send_packet(int socket, MessageHeader header, std::string_view text, std::span<const int> fds, int flags) {
  std::array parts{iovec{&header, sizeof header},
                   iovec{const_cast<char*>(text.data()), std::min(text.size(), max_message_text)}};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_passed_fds * sizeof(int))> control{};
  msghdr packet{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  fds = fds.first(std::min(fds.size(), max_passed_fds));
  if (!fds.empty()) {
    const cmsghdr rights{.cmsg_len = CMSG_LEN(fds.size_bytes()), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(control.data(), &rights, sizeof rights);
    std::memcpy(&control.at(CMSG_LEN(0)), fds.data(), fds.size_bytes());
    packet.msg_control = control.data();
    packet.msg_controllen = CMSG_SPACE(fds.size_bytes());
  }
  return TEMP_FAILURE_RETRY(sendmsg(socket, &packet, flags | MSG_NOSIGNAL)) >= 0;
}

// A peer that has left something unread is reported first, though its last messages are still there.
long past_reset(const auto& receive) {
  for (;;) {
    const long size = receive();
    if (size >= 0 || (errno != EINTR && errno != ECONNRESET)) return size;
  }
}

}  // namespace

Result<std::pair<Channel, Channel>> Channel::pair() {
  auto ends = make_channel(SOCK_SEQPACKET);
  if (!ends) return failure_of(ends);
  return std::pair(Channel(std::move(ends->first)), Channel(std::move(ends->second)));
}

bool Channel::send(Message::Type type, int number, std::string_view text, std::span<const int> fds) const {
  return send_packet(fd(), {number, type}, text, fds, 0);
}

bool Channel::offer(Message::Type type, int number) const {
  return send_packet(fd(), {number, type}, {}, {}, MSG_DONTWAIT);
}

bool Channel::send(const Failure& failure) const {
  return send_packet(fd(), {failure.error.code, Message::Type::failed, failure.stage}, failure.error.message, {}, 0);
}

std::optional<Message> Channel::receive(Wait wait) {
  if (!socket_) return std::nullopt;
  // Its size comes first, since a buffer for the largest would cost each process eight page faults.
  const int flags = MSG_PEEK | MSG_TRUNC | (wait == Wait::no ? MSG_DONTWAIT : 0);
  long size = past_reset([&] { return recv(fd(), nullptr, 0, flags); });
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  std::string buffer(std::max(size, 0L), '\0');
  std::vector<Fd> fds;
  if (size > 0) size = past_reset([&] { return receive_with_fds(fd(), buffer, fds); });
  if (std::cmp_less(size, sizeof(MessageHeader))) {
    close();
    return std::nullopt;
  }
  MessageHeader header{};
  std::memcpy(&header, buffer.data(), sizeof header);
  return Message{header.type, header.number, header.stage, buffer.substr(sizeof header, size - sizeof header),
                 std::move(fds)};
}

}  // namespace srt::launcher
