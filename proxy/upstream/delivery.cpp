#include "proxy/upstream/delivery.hpp"

#include <sys/socket.h>

#include <array>

#include "proxy/io/timer.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {
namespace {

constexpr Duration wait_for_reset = 1s;

}  // namespace

// An orderly end acknowledges all that came before it, which a reset alone does not. A reset after it shows that what
// came later found nobody reading.
Task<bool> closed_before_delivery(Stream& stream, std::uint64_t acknowledged) {
  Socket& socket = stream.socket();
  const auto nothing_arrived = [&] {
    const auto state = tcp_state_of(socket.fd());
    return state && state->acknowledged == acknowledged;
  };
  if (stream.read().status != Stream::Status::ended) co_return false;
  Timer deadline(stream.loop(), wait_for_reset);
  while (nothing_arrived() && !socket.hung_up() && !deadline.expired()) co_await any_of(socket.changed(), deadline);
  co_return socket.hung_up() && nothing_arrived();
}

}  // namespace srt
