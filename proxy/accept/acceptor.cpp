#include "proxy/accept/acceptor.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include "proxy/io/socket_address.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr Duration pause_after_failure = 100ms;

Fd any_descriptor() { return Fd(::eventfd(0, EFD_CLOEXEC)); }

}  // namespace

void reset(Fd connection) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(connection.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

void shed(Fd connection, Notice notice, Loop& loop, Metrics& metrics) {
  metrics.connections_shed->Increment();
  if (notice == Notice::reset) return reset(std::move(connection));
  constexpr std::string_view answer =
      "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
  ::recv(connection.get(), loop.scratch().data(), loop.scratch().size(), 0);  // Unread input would cause a reset.
  ::send(connection.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
}

Acceptor::Acceptor(Loop& loop, Fd listener, Metrics& metrics, Taker take, Notice notice)
    : loop_(loop),
      metrics_(metrics),
      take_(std::move(take)),
      notice_(notice),
      listener_(loop, std::move(listener)),
      reserve_(any_descriptor()),
      runner_(loop, run()) {}

Task<> Acceptor::run() {
  while (true) {
    while (!listener_.take_read_turn()) co_await next(listener_.changed());
    const int error = accept_one();
    if (error == EAGAIN) listener_.read_blocked();
    if (error != 0 && error != EAGAIN && error != ECONNABORTED) co_await sleep_for(loop_, pause_after_failure);
  }
}

void Acceptor::take_waiting() {
  for (int taken = 0; taken < SOMAXCONN && accept_one() == 0;) ++taken;
}

int Acceptor::accept_one() {
  sockaddr_storage storage{};
  auto* const peer = reinterpret_cast<sockaddr*>(&storage);
  const auto accept = [&] {
    socklen_t size = sizeof storage;
    return Fd(::accept4(listener_.fd(), peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
  };
  Fd connection = accept();
  const bool exhausted = !connection && (errno == EMFILE || errno == ENFILE);
  if (exhausted) {
    reserve_.reset();
    connection = accept();
  }
  const int error = connection ? 0 : errno;
  if (connection && !exhausted) take_(connection, endpoint_of(peer));
  if (connection) shed(std::move(connection), notice_, loop_, metrics_);
  if (!reserve_) reserve_ = any_descriptor();
  return error;
}

}  // namespace srt
