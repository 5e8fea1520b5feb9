#pragma once

#include <sys/socket.h>

#include <array>
#include <span>
#include <string_view>

namespace srt {

// Has a UDP socket note the address to which each datagram was sent.
void note_destinations(int socket);

// One that has been received.
class Datagram {
 public:
  // False if none is waiting.
  [[nodiscard]] bool receive(int socket, std::span<char> buffer);
  // From the address to which it was sent. A client, or a NAT rule on the way, takes no other.
  void reply(std::string_view bytes);

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] const sockaddr* sender() const { return reinterpret_cast<const sockaddr*>(&sender_); }

 private:
  int socket_ = -1;
  std::string_view bytes_;
  sockaddr_storage sender_{};
  msghdr message_{};
  alignas(cmsghdr) std::array<char, 256> control_{};
};

}  // namespace srt
