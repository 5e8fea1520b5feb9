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

Acceptor::Acceptor(Loop& loop, Fd listener, Metrics& metrics, Taker take, Notice notice)
    : loop_(loop),
      metrics_(metrics),
      take_(std::move(take)),
      notice_(notice),
      listener_(loop, std::move(listener)),
      hands_on_reset_(resets_on_close(listener_.fd())),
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
  std::optional<Endpoint> peer;
  Fd connection = accept_from(listener_.fd(), peer);
  const bool exhausted = !connection && (errno == EMFILE || errno == ENFILE);
  if (exhausted) {
    reserve_.reset();
    connection = accept_from(listener_.fd(), peer);
  }
  const int error = connection ? 0 : errno;
  if (connection && !hands_on_reset_) set_reset_on_close(connection.get(), true);
  if (connection && !exhausted) take_(connection, peer);
  if (connection) shed(std::move(connection), notice_, loop_, metrics_);
  if (!reserve_) reserve_ = any_descriptor();
  return error;
}

}  // namespace srt
