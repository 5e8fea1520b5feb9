#include "launcher/linux/messages.hpp"

#include <poll.h>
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
  pollfd waiting{fd(), POLLIN};
  if (!socket_ || (wait == Wait::no && poll(&waiting, 1, 0) != 1)) return std::nullopt;
  std::array<char, sizeof(MessageHeader) + max_message_text> buffer;
  std::vector<Fd> fds;
  long size = -1;
  // A peer that has left something unread is reported first, though its last messages are still there.
  do {
    size = receive_with_fds(fd(), buffer, fds);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (std::cmp_less(size, sizeof(MessageHeader))) {
    close();
    return std::nullopt;
  }
  MessageHeader header{};
  std::memcpy(&header, buffer.data(), sizeof header);
  return Message{header.type, header.number, header.stage,
                 std::string(std::string_view(buffer.data(), size).substr(sizeof header)), std::move(fds)};
}

}  // namespace srt::launcher
