#include "proxy/ingress/acceptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include "proxy/io/reserve.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/io/spare_threads.hpp"

namespace srt {
namespace {

constexpr std::size_t max_batch = 16;
constexpr Duration pause_after_failure = 100ms;
constexpr Duration between_unasked_looks = 1s;

}  // namespace

Accepted::~Accepted() {
  if (socket && !peer) close_unix_connection(std::move(socket));
}

std::unique_ptr<Socket> Accepted::take_stream(Loop& loop) {
  return std::make_unique<Socket>(loop, std::move(socket),
                                  peer ? Socket::State::connected : Socket::State::accepted_on_unix);
}

Acceptor::Acceptor(Loop& loop, Fd listener, Metrics& metrics, Taker take, Options options)
    : loop_(loop),
      metrics_(metrics),
      take_(std::move(take)),
      options_(std::move(options)),
      listener_(loop, std::move(listener)) {}

Acceptor::Acceptor(Loop& loop, std::shared_ptr<const Fd> listener, Metrics& metrics, Taker take, Options options)
    : loop_(loop),
      metrics_(metrics),
      take_(std::move(take)),
      options_(std::move(options)),
      shared_(std::move(listener)),
      listener_(loop, Descriptor::Shared{shared_->get()}) {}

Acceptor::~Acceptor() {
  if (!options_.launchers_share) return;
  ::shutdown(listener_.fd(), SHUT_RD);  // This also ends an accept() that the launcher has made to wait.
  close_elsewhere(listener_.release(), options_.launchers_share);
}

void Acceptor::stop() {
  is_stopping_ = true;
  listener_.changed().notify();
  pause_.notify();
}

Task<> Acceptor::stopped() {
  while (!runner_.done()) co_await next(stopped_);
}

Task<> stop_all(std::list<Acceptor>& acceptors) {
  std::list<Acceptor> stopping = std::exchange(acceptors, {});
  for (Acceptor& acceptor : stopping) acceptor.stop();
  for (Acceptor& acceptor : stopping) co_await acceptor.stopped();
}

Task<> Acceptor::run() {
  if (options_.uses_reserve) Reserve::of_process().keep();
  const auto pause = [this](Duration time) {  // It needs no memory, whose lack may be the failure.
    pause_.start(time);
    return next(pause_);
  };
  for (std::size_t last_batches = SOMAXCONN / max_batch; last_batches > 0 && !listener_.hung_up();) {
    if (options_.looks_unasked) unasked_look_.start(between_unasked_looks);
    while (!listener_.readable() && !is_stopping_ && !unasked_look_.expired())
      co_await any_of(listener_.changed(), unasked_look_);
    listener_.read_blocked();
    const bool is_last = is_stopping_;
    int error = ENOMEM;
    try {
      Batch batch = options_.launchers_share ? Batch() : accept_here();
      if (options_.launchers_share) batch = co_await accept_on_spare_thread();
      error = deliver(std::move(batch));
    } catch (const std::bad_alloc&) {
      metrics_.add(Metrics::Counter::connections_shed);
    }
    if (is_last) last_batches = error == 0 ? last_batches - 1 : 0;
    if (is_last && last_batches > 0) co_await pause(0ms);  // Those that need only a turn make room for the rest.
    if (is_last || (error == EAGAIN && !has_had_its_turn())) continue;
    if (error != 0 && error != ECONNABORTED && error != EAGAIN) co_await pause(pause_after_failure);
    // In the loop's next turn, after the others.
    while (!listener_.look_again() && !is_stopping_) co_await pause(pause_after_failure);
  }
}

// The kernel wakes the first idle worker in line. To go to its end costs two calls, so in a rush a turn is longer.
bool Acceptor::has_had_its_turn() {
  constexpr std::size_t longest_turn = 4;
  if (!options_.takes_turns || taken_in_turn_ == 0) return false;
  if (std::exchange(last_took_at_, loop_.now()) == loop_.now() && taken_in_turn_ < longest_turn) return false;
  taken_in_turn_ = 0;
  return true;
}

Acceptor::Batch Acceptor::accept_some(int listener, bool sets_reset, bool may_block) {
  Batch batch;
  while (batch.connections.size() < max_batch && batch.error == 0) {
    std::optional<Endpoint> peer;
    Fd connection = accept_from(listener, peer);
    batch.error = connection ? 0 : errno;
    if (connection && sets_reset) set_reset_on_close(connection.get(), true);
    if (connection) batch.connections.emplace_back(std::move(connection), peer);
    if (pollfd more{listener, POLLIN}; may_block && batch.error == 0 && ::poll(&more, 1, 0) == 0) batch.error = EAGAIN;
  }
  return batch;
}

Acceptor::Batch Acceptor::accept_here() const {
  const auto accept = [this] { return accept_some(listener_.fd(), sets_reset_); };
  return options_.uses_reserve ? Reserve::of_process().without_it(accept) : accept();
}

Task<Acceptor::Batch> Acceptor::accept_on_spare_thread() {
  if (pollfd waiting{listener_.fd(), POLLIN}; ::poll(&waiting, 1, 0) == 0) co_return Batch{.error = EAGAIN};
  Fd copy(::fcntl(listener_.fd(), F_DUPFD_CLOEXEC, 0));
  if (!copy) co_return Batch{.error = errno};
  std::move_only_function<Batch()> call = [copy = std::move(copy), share = options_.launchers_share] {
    return accept_some(copy.get(), /*sets_reset=*/true, /*may_block=*/true);
  };
  co_return co_await on_spare_thread(loop_, std::move(call));
}

// Returns the error that is left to deal with.
int Acceptor::deliver(Batch batch) {
  taken_in_turn_ += batch.connections.size();
  for (Accepted& connection : batch.connections) {
    if (!take_(connection)) shed(std::move(connection));
  }
  if ((batch.error != EMFILE && batch.error != ENFILE) || !options_.uses_reserve) return batch.error;
  int error = 0;
  Reserve::of_process().lend_to([&] {
    Batch unserved = accept_some(listener_.fd(), sets_reset_);
    if (unserved.connections.empty()) error = unserved.error;
    for (Accepted& connection : unserved.connections) shed(std::move(connection));
  });
  return error;
}

void Acceptor::shed(Accepted connection) {
  constexpr std::string_view answer =
      "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
  metrics_.add(Metrics::Counter::connections_shed);
  if (!options_.speaks_http) return;
  const int socket = connection.socket.get();
  if (connection.peer)
    ::recv(socket, loop_.scratch().data(), loop_.scratch().size(), 0);  // Unread input would cause a reset.
  ::send(socket, answer.data(), answer.size(), MSG_NOSIGNAL);
  set_reset_on_close(socket, false);
}

}  // namespace srt
