#include "proxy/upstream/origin_pool.hpp"

#include <sys/socket.h>

#include <array>

#include "proxy/io/timer.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {
namespace {

constexpr Duration briefly_idle = 250ms;  // Servers that announce no timeout still wait for longer than this.
constexpr Duration timeout_margin = 1s;   // The origin's clock starts before ours, and a request takes time to arrive.
constexpr Duration memory_of_closing = 1min;

// Anything that an origin says unasked, goodbye included, spoils the connection.
bool is_quiet(http::Connection& connection) {
  Stream& stream = connection.stream();
  return stream.read().status == Stream::Status::blocked && !stream.socket().peer_finished();
}

constexpr Duration wait_for_reset = 1s;

}  // namespace

OriginPool::OriginPool(Loop& loop, const Limits& limits) : loop_(loop), limits_(limits), sweeper_(loop, sweep()) {}

OriginPool::Taken OriginPool::take(const Key& key, Risk risk) {
  const auto found = origins_.find(key);
  if (found == origins_.end()) return {};
  for (Origin& origin = found->second; !origin.idle.empty();) {
    Idle& newest = origin.idle.back();
    Taken taken{.idle_for = loop_.now() - newest.since};
    bool fit = !is_spent(origin, newest);
    if (fit && risk == Risk::cannot_repeat) {
      if (taken.idle_for >= safe_time_of(origin, newest)) break;
      if (const auto state = tcp_state_of(newest.connection->socket().fd())) {
        fit = state->open;
        taken.acknowledged = state->acknowledged;
      }
    }
    taken.connection = std::move(newest.connection);
    origin.idle.pop_back();
    --size_;
    if (fit) return taken;
  }
  return {};
}

void OriginPool::put(const Key& key, std::unique_ptr<http::Connection> connection) {
  if (size_ >= limits_.idle_origins_per_worker || connection->idle_timeout() == 0s || !is_quiet(*connection)) return;
  origins_[key].idle.push_back({std::move(connection), loop_.now()});
  ++size_;
  filled_.notify();
}

Duration OriginPool::lifetime_of(const Idle& idle) const {
  const auto timeout = idle.connection->idle_timeout();
  if (!timeout) return limits_.idle_origin;
  return std::min(limits_.idle_origin, std::max(*timeout - timeout_margin, *timeout / 2));
}

// For how long there is no reason to think that the origin may be closing it.
Duration OriginPool::safe_time_of(const Origin& origin, const Idle& idle) const {
  const Duration expected = idle.connection->idle_timeout() ? lifetime_of(idle) : briefly_idle;
  return loop_.now() < origin.remembered_until ? std::min(expected, origin.closes_after / 2) : expected;
}

bool OriginPool::is_spent(Origin& origin, Idle& idle) {
  const Duration idle_for = loop_.now() - idle.since;
  if (is_quiet(*idle.connection)) return idle_for >= lifetime_of(idle);
  note_closing(origin, idle_for);
  return true;
}

void OriginPool::note_closing(const Key& key, Duration idle_for) {
  if (origins_.size() > limits_.idle_origins_per_worker && !origins_.contains(key)) return;
  note_closing(origins_[key], idle_for);
  filled_.notify();
}

void OriginPool::note_closing(Origin& origin, Duration idle_for) {
  if (loop_.now() < origin.remembered_until && origin.closes_after < idle_for) return;
  origin.closes_after = idle_for;
  origin.remembered_until = loop_.now() + memory_of_closing;
}

void OriginPool::close_those_of(std::uint64_t client) {
  for (auto& [key, origin] : origins_) {
    if (key.only_for_client == client) size_ -= std::exchange(origin, {}).idle.size();
  }
}

void OriginPool::close_those_from(const void* sandbox) {
  std::erase_if(origins_, [&](const auto& entry) {
    if (entry.first.sandbox == sandbox) size_ -= entry.second.idle.size();
    return entry.first.sandbox == sandbox;
  });
}

Task<> OriginPool::sweep() {
  for (Timer pause(loop_); true;) {
    if (origins_.empty()) co_await next(filled_);
    pause.start(limits_.idle_origin / 8);
    co_await next(pause);
    for (auto& entry : origins_) {
      size_ -= std::erase_if(entry.second.idle, [&](Idle& idle) { return is_spent(entry.second, idle); });
    }
    std::erase_if(origins_, [&](const auto& entry) {
      const bool has_room = origins_.size() <= limits_.idle_origins_per_worker;
      return entry.second.idle.empty() && !(has_room && loop_.now() < entry.second.remembered_until);
    });
  }
}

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
