#include "proxy/ingress/tunnel.hpp"

#include <fcntl.h>

#include "proxy/credentials/opaque_filter.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

// A read of this size makes a flow bulk, and a smaller one ends that: splice() costs more than a small copy does.
constexpr std::size_t bulk_read = 16 * kib;

void record_cut(Client& client, const Refusal& refusal) {
  if (!client.errand) return;
  Attempt attempt(client, client.errand->protocol);
  attempt.aim(client.errand->destination.host.text(), client.errand->destination.port);
  attempt.record({Cause::credential, refusal.reason});
}

OrRefusal<BodyFilter> hider_for(const Attempt& attempt) {
  BodyFilter hider;
  for (Vault* vault : attempt.vaults()) {
    auto keyring = vault != nullptr ? vault->keyring_for(attempt.destination(), Vault::Passage::plain) : nullptr;
    if (!keyring) return failure_of(keyring);
    if (*keyring) hider.add_with_escapes((*keyring)->to_stand_in);
  }
  return hider;
}

// One direction of a tunnel.
class Flow {
 public:
  Flow(Client& client, Tunnel& tunnel, Direction direction) : client_(client), tunnel_(tunnel), direction_(direction) {}

  // Moves what can be moved without waiting. True if that was anything.
  bool pump() {
    bool moved = false;
    while (open() && step()) moved = true;
    return moved;
  }

  [[nodiscard]] bool broken() const { return state_ == State::source_broken; }
  [[nodiscard]] bool refused() const { return state_ == State::refused; }
  [[nodiscard]] bool is_bare() const { return &source() == &source().socket() && &sink() == &sink().socket(); }
  [[nodiscard]] bool ended() const { return state_ == State::ended; }
  [[nodiscard]] bool open() const { return state_ == State::open; }

  void pass_on_end() {
    if (state_ == State::ended && !std::exchange(end_passed_, true)) sink().finish();
  }

 private:
  enum class State : std::uint8_t { open, ended, source_broken, sink_gone, refused };

  [[nodiscard]] Stream& source() const {
    return direction_ == Direction::to_origin ? *tunnel_.client : *tunnel_.origin;
  }
  [[nodiscard]] Stream& sink() const { return direction_ == Direction::to_origin ? *tunnel_.origin : *tunnel_.client; }

  bool step() {
    if (!sink().socket().can_send()) {
      state_ = State::sink_gone;
      return false;
    }
    if (pipe_) return empty_pipe();
    if (sink().socket().backlog() > 0) return false;
    if (tunnel_.screen && tunnel_.screen->done()) tunnel_.screen.reset();
    if (tunnel_.screen && direction_ == Direction::to_origin) return screen();
    if (bulk_ && can_splice()) pipe_ = client_.services.pipes.borrow();
    return pipe_ ? fill_pipe() : copy();
  }

  bool copy() {
    const auto [status, bytes] = source().read();
    if (status == Stream::Status::ended) state_ = State::ended;
    if (status == Stream::Status::broken) state_ = State::source_broken;
    if (status != Stream::Status::data) return false;
    if (tunnel_.screen) tunnel_.screen->note_answer(bytes);
    const OrRefusal<std::string_view> passed = is_filtered() ? tunnel_.filter->pass(bytes, /*last=*/false) : bytes;
    if (!passed) {
      record_cut(client_, passed.error());
      state_ = State::source_broken;
      return false;
    }
    sink().write(*passed);
    note_read(passed->size());
    return true;
  }

  [[nodiscard]] bool is_filtered() const { return tunnel_.filter && direction_ == Direction::to_client; }

  bool screen() {
    const auto [status, bytes] = source().read();
    if (status == Stream::Status::blocked) return false;
    std::string passed;
    if (status != Stream::Status::data) {
      passed = tunnel_.screen->held();  // No server can act on a hello that was never finished.
      tunnel_.screen.reset();
    } else if (!tunnel_.screen->inspect(bytes, passed)) {
      state_ = State::refused;
    }
    sink().write(passed);
    note_read(passed.size());
    return true;
  }

  // splice() stops at urgent data, and would take that for the end.
  [[nodiscard]] bool can_splice() const { return is_bare() && !is_filtered() && !source().socket().saw_urgent_data(); }

  bool fill_pipe() {
    Socket& from = source().socket();
    PipePool::Loan pipe = std::move(pipe_);
    if (!from.take_read_turn()) return false;
    const auto count = ::splice(from.fd(), nullptr, pipe->write_end.get(), nullptr, PipePool::pipe_size, splice_flags);
    if (count < 0 && errno == EAGAIN && !from.peer_finished()) {
      from.read_blocked();
      return false;
    }
    if (count <= 0) {
      if (count < 0 && errno != EAGAIN) from.note_receive_error();
      bulk_ = false;  // A plain read will tell how it ended.
      return true;
    }
    pipe->filled = count;
    pipe_ = std::move(pipe);
    note_read(count);
    count_bytes(client_.services.metrics.bytes_spliced, count);
    return true;
  }

  bool empty_pipe() {
    Socket& to = sink().socket();
    if (!to.writable()) return false;
    const auto count = ::splice(pipe_->read_end.get(), nullptr, to.fd(), nullptr, pipe_->filled, splice_flags);
    if (count < 0) {
      to.note_send_error();
      return !to.can_send();
    }
    pipe_->filled -= count;
    if (pipe_->filled == 0) pipe_.reset();
    return true;
  }

  void note_read(std::size_t count) {
    bulk_ = count >= bulk_read;
    client_.count(direction_, count);
  }

  static constexpr unsigned splice_flags = SPLICE_F_MOVE | SPLICE_F_NONBLOCK;

  Client& client_;
  Tunnel& tunnel_;
  PipePool::Loan pipe_;
  Direction direction_;
  State state_ = State::open;
  bool bulk_ = false;
  bool end_passed_ = false;
};

void reset_on_close(Tunnel& tunnel, bool on) {
  tunnel.client->socket().reset_on_close(on);
  tunnel.origin->socket().reset_on_close(on);
}

// If one side has gone, the other may still be talking while it reads the last of what it was sent.
Task<> close_after_delivery(Tunnel& tunnel, Duration patience) {
  co_await tunnel.client->socket().await_delivery(patience);
  co_await tunnel.origin->socket().await_delivery(patience);
  reset_on_close(tunnel, false);
}

}  // namespace

Tunnel opaque_tunnel(Attempt& attempt, std::unique_ptr<Stream> client, std::unique_ptr<Stream> origin) {
  attempt.begin_errand(origin.get(), Sight::nothing);
  const bool judges_names =
      attempt.policy()->settings().check_server_name.value_or(true) && !attempt.destination().host.address();
  const bool screened = judges_names || attempt.vaults() != std::array<Vault*, 2>{};
  return {std::move(client), std::move(origin),
          screened ? std::make_unique<ServerNameScreen>(attempt, judges_names) : nullptr,
          attempt.must_be_read() ? std::make_unique<OpaqueFilter>(hider_for(attempt)) : nullptr};
}

Task<> relay(Client& client, Tunnel& tunnel) {
  reset_on_close(tunnel, true);  // For every ending but the orderly ones below, our own shutdown included.
  Flow up(client, tunnel, Direction::to_origin);
  Flow down(client, tunnel, Direction::to_client);
  Timer idle(client.services.loop, client.workload()->limits().idle_tunnel);

  for (bool wasted_slot = false; !idle.expired() && !client.revoked();) {
    const bool moved_up = up.pump();
    const bool moved_down = down.pump();
    if (up.broken() || down.broken()) break;
    if (up.refused()) co_return reset_on_close(tunnel, false);
    // Closing a socket says as much as finishing it does; TLS has a goodbye of its own.
    if (up.ended() && down.ended() && up.is_bare()) co_return reset_on_close(tunnel, false);
    up.pass_on_end();
    down.pass_on_end();
    if (!up.open() && !down.open()) co_return co_await close_after_delivery(tunnel, client.services.limits.stall);
    // The slots of terminated tunnels are few, so one whose reader has stopped gets only the time of a stall.
    const bool wastes_slot = tunnel.slot && tunnel.client->socket().backlog() + tunnel.origin->socket().backlog() > 0;
    if (moved_up || moved_down || wasted_slot != wastes_slot) {
      idle.start(wastes_slot ? client.services.limits.stall : client.workload()->limits().idle_tunnel);
    }
    wasted_slot = wastes_slot;
    co_await any_of(tunnel.client->changed(), tunnel.origin->changed(), idle);
  }
}

}  // namespace srt
