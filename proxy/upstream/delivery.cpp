#include "proxy/upstream/delivery.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>

#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr Duration wait_for_reset = 1s;

// The start of the kernel's tcp_info. The C library's is too short, and the two headers cannot be used together.
struct TcpInfo {
  std::uint8_t state;
  std::array<std::uint8_t, 119> skipped;
  std::uint64_t bytes_acked;
};

}  // namespace

std::optional<TcpState> tcp_state_of(const Socket& socket) {
  TcpInfo info{};
  socklen_t size = sizeof info;
  if (::getsockopt(socket.fd(), IPPROTO_TCP, TCP_INFO, &info, &size) != 0 || info.bytes_acked == 0) return std::nullopt;
  return TcpState{info.state == TCP_ESTABLISHED, info.bytes_acked};
}

// An orderly end acknowledges all that came before it, which a reset alone does not. A reset after it shows that what
// came later found nobody reading.
Task<bool> closed_before_delivery(Stream& stream, std::uint64_t acknowledged) {
  Socket& socket = stream.socket();
  const auto nothing_arrived = [&] {
    const auto state = tcp_state_of(socket);
    return state && state->acknowledged == acknowledged;
  };
  if (stream.read().status != Stream::Status::ended) co_return false;
  Timer deadline(stream.loop(), wait_for_reset);
  while (nothing_arrived() && !socket.hung_up() && !deadline.expired()) co_await any_of(socket.changed(), deadline);
  co_return socket.hung_up() && nothing_arrived();
}

}  // namespace srt
