#include "proxy/ingress/relay.hpp"

#include "proxy/io/timer.hpp"

namespace srt {
namespace {

// A read of this size makes a flow bulk, and a smaller one ends that: splice() costs more than a small copy does.
constexpr std::size_t bulk_read = 16 * kib;

// One direction of a tunnel.
class Flow {
 public:
  Flow(Tunnel& tunnel, Record& record, Direction direction) : record_(record), tunnel_(tunnel), direction_(direction) {}

  // Moves what can be moved without waiting. True if that was anything.
  bool pump(PipePool& pipes) {
    bool moved = false;
    while (open() && step(pipes)) moved = true;
    return moved;
  }

  [[nodiscard]] bool broken() const { return state_ == State::source_broken; }
  [[nodiscard]] bool sink_gone() const { return state_ == State::sink_gone; }
  [[nodiscard]] bool refused() const { return state_ == State::refused; }
  [[nodiscard]] bool is_bare() const { return &source() == &source().socket() && &sink() == &sink().socket(); }
  [[nodiscard]] bool ended() const { return state_ == State::ended; }
  [[nodiscard]] bool open() const { return state_ == State::open; }

  [[nodiscard]] std::optional<Duration> resumes_at() const {
    return booking_ ? std::optional(booking_->from) : std::nullopt;
  }

  void pass_on_end() {
    if (state_ == State::ended && !std::exchange(end_passed_, true)) sink().finish();
  }

 private:
  enum class State : std::uint8_t { open, ended, source_broken, sink_gone, refused };

  struct Booking {
    std::size_t bytes;
    Duration from;
  };

  [[nodiscard]] const WorkloadLimits& limits() const { return record_.client().workload()->limits(); }
  [[nodiscard]] bool has_budget() const {
    return limits().bytes_per_second > 0 || (direction_ == Direction::to_origin && limits().upload_bytes > 0);
  }

  // As much as the workload's budgets let pass now.
  Stream::Input read() {
    const Duration now = has_budget() ? source().loop().now() : Duration::max();
    if (booking_ && now < booking_->from) return {Stream::Status::blocked};
    const std::unique_ptr<Booking> booked = std::move(booking_);
    const Stream::Input input = source().read();
    if (input.status != Stream::Status::data || !has_budget()) return input;
    std::string_view slice = input.bytes;
    if (limits().bytes_per_second > 0) {
      slice = slice.substr(0, booked ? booked->bytes : Budget::slice_under(limits()));
      const Duration wait = booked ? 0ms : record_.book(direction_, slice.size(), now);
      if (wait > 0ms) booking_ = std::make_unique<Booking>(slice.size(), now + wait);
      source().unread(input.bytes.substr(booking_ ? 0 : slice.size()));
      if (booking_) return {Stream::Status::blocked};
    }
    Budget& budget = record_.client().workload()->account().budget;
    const OrRefusal<> spent =
        direction_ == Direction::to_origin ? budget.spend_upload(limits(), now, slice.size()) : OrRefusal<>();
    if (spent) return {Stream::Status::data, slice};
    record_.finish(spent.error());
    state_ = State::source_broken;
    return {Stream::Status::blocked};
  }

  [[nodiscard]] Stream& source() const {
    return direction_ == Direction::to_origin ? *tunnel_.client : *tunnel_.origin;
  }
  [[nodiscard]] Stream& sink() const { return direction_ == Direction::to_origin ? *tunnel_.origin : *tunnel_.client; }

  bool step(PipePool& pipes) {
    if (!sink().socket().can_send()) {
      state_ = State::sink_gone;
      return false;
    }
    if (pipe_) return empty_pipe();
    if (sink().socket().backlog() > 0) return false;
    if (tunnel_.screen && tunnel_.screen->done()) tunnel_.screen.reset();
    if (tunnel_.screen && direction_ == Direction::to_origin) return screen();
    if (bulk_ && can_splice()) pipe_ = pipes.borrow();
    return pipe_ ? fill_pipe() : copy();
  }

  bool copy() {
    const auto [status, bytes] = read();
    if (status == Stream::Status::ended) state_ = State::ended;
    if (status == Stream::Status::broken) state_ = State::source_broken;
    if (status != Stream::Status::data) return false;
    if (tunnel_.screen) tunnel_.screen->note_answer(bytes);
    const OrRefusal<std::string_view> passed = is_filtered() ? tunnel_.filter->pass(bytes, /*last=*/false) : bytes;
    if (!passed) {
      record_.finish({Cause::credential, passed.error().reason});
      state_ = State::source_broken;
      return false;
    }
    sink().write(*passed);
    note_read(passed->size());
    return true;
  }

  [[nodiscard]] bool is_filtered() const { return tunnel_.filter && direction_ == Direction::to_client; }

  bool screen() {
    const auto [status, bytes] = read();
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

  [[nodiscard]] bool can_splice() const {
    return is_bare() && !is_filtered() && !has_budget() && !source().has_unread() &&
           source().socket().can_splice_from();
  }

  bool fill_pipe() {
    Socket& from = source().socket();
    PipePool::Loan pipe = std::move(pipe_);
    if (!from.take_read_turn()) return false;
    const long count = pipe->fill_from(from.fd());
    if (count < 0 && errno == EAGAIN && !from.peer_finished()) {
      from.read_blocked();
      return false;
    }
    if (count <= 0) {
      if (count < 0 && errno != EAGAIN) from.note_receive_error();
      bulk_ = false;  // A plain read will tell how it ended.
      return true;
    }

    pipe_ = std::move(pipe);
    note_read(count);
    record_.count_spliced(count);
    return true;
  }

  bool empty_pipe() {
    Socket& to = sink().socket();
    if (!to.writable()) return false;
    if (pipe_->empty_into(to.fd()) < 0) {
      to.note_send_error();
      return !to.can_send();
    }

    if (pipe_->filled == 0) pipe_.reset();
    return true;
  }

  void note_read(std::size_t count) {
    bulk_ = count >= bulk_read;
    record_.count(direction_, count);
  }

  Record& record_;
  Tunnel& tunnel_;
  PipePool::Loan pipe_;
  std::unique_ptr<Booking> booking_;  // While it waits for bandwidth.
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

// False if neither flow waits for that. One whose time has come waits for its sink.
bool wake_for_bandwidth(Timer& timer, Duration now, const Flow& up, const Flow& down) {
  Duration first = Duration::max();
  for (const auto time : {up.resumes_at(), down.resumes_at()}) first = time > now ? std::min(first, *time) : first;
  if (first != Duration::max()) timer.start(first - now);
  return first != Duration::max();
}

// A record that is left unfinished says that the client left.
void record_ending(Record& record, const Flow& up, const Flow& down) {
  if (up.broken() || down.sink_gone()) return;
  if (down.broken() || up.sink_gone()) return record.finish({Cause::origin_reset});
  record.finish();
}

}  // namespace

Task<> Relay::run(Tunnel& tunnel, Record& record) {
  reset_on_close(tunnel, true);  // For every ending but the orderly ones below, our own shutdown included.
  Flow up(tunnel, record, Direction::to_origin);
  Flow down(tunnel, record, Direction::to_client);
  Timer idle(loop_, record.client().workload()->limits().idle_tunnel);
  for (bool wasted_slot = false, was_throttled = false; !record.client().why_cut();) {
    if (idle.expired() && !was_throttled) co_return record.finish({Cause::idle});
    const bool moved_up = up.pump(pipes_);
    const bool moved_down = down.pump(pipes_);
    if (up.broken() || down.broken()) co_return record_ending(record, up, down);
    if (up.refused()) co_return reset_on_close(tunnel, false);
    if (!up.open() && !down.open()) record_ending(record, up, down);
    // Closing a socket says as much as finishing it does; TLS has a goodbye of its own.
    if (up.ended() && down.ended() && up.is_bare()) co_return reset_on_close(tunnel, false);
    up.pass_on_end();
    down.pass_on_end();
    if (!up.open() && !down.open()) co_return co_await close_after_delivery(tunnel, limits_.stall);

    // The slots of terminated tunnels are few, so one whose reader has stopped gets only the time of a stall.
    const bool wastes_slot =
        tunnel.holds_slot && tunnel.client->socket().backlog() + tunnel.origin->socket().backlog() > 0;
    if (moved_up || moved_down || wasted_slot != wastes_slot || was_throttled) {
      idle.start(wastes_slot ? limits_.stall : record.client().workload()->limits().idle_tunnel);
    }
    wasted_slot = wastes_slot;
    was_throttled = wake_for_bandwidth(idle, loop_.now(), up, down);
    co_await any_of(tunnel.client->changed(), tunnel.origin->changed(), idle);
  }
}

}  // namespace srt
