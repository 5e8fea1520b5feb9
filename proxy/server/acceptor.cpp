#include "proxy/server/acceptor.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include "proxy/io/descriptor.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr Duration pause_after_error = 100ms;

Fd accept_from(const Descriptor& listener) {
  return Fd(::accept4(listener.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

Fd any_descriptor() { return Fd(::eventfd(0, EFD_CLOEXEC)); }

void shed(Loop& loop, Fd connection, Metrics& metrics) {
  constexpr std::string_view answer =
      "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
  ::recv(connection.get(), loop.scratch().data(), loop.scratch().size(), 0);  // Unread input would cause a reset.
  ::send(connection.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
  metrics.connections_shed->Increment();
}

}  // namespace

Task<> accept_connections(Loop& loop, Fd listener, Metrics& metrics, std::function<void(Fd&)> take) {
  Descriptor socket(loop, std::move(listener));
  Fd reserve = any_descriptor();  // Given up when descriptors run out, so that a client can still be told.
  while (true) {
    while (!socket.take_read_turn()) co_await next(socket.changed());
    Fd connection = accept_from(socket);
    const bool exhausted = !connection && (errno == EMFILE || errno == ENFILE);
    if (exhausted) {
      reserve.reset();
      connection = accept_from(socket);
    }
    const int error = connection ? 0 : errno;
    if (connection && !exhausted) take(connection);
    if (connection) shed(loop, std::move(connection), metrics);
    if (!reserve) reserve = any_descriptor();

    if (error == EAGAIN) socket.read_blocked();
    if (error != 0 && error != EAGAIN && error != ECONNABORTED) co_await sleep_for(loop, pause_after_error);
  }
}

}  // namespace srt
