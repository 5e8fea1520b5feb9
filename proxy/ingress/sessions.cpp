#include "proxy/ingress/sessions.hpp"

#include "proxy/os/sockets.hpp"

namespace srt {

// All that an idle tunnel keeps of its arrival.
struct Sessions::Session : Client {
  Session(Arrival& arrival, Sandbox* home)
      : Client(arrival.id, std::move(arrival.configuration), arrival.listener, arrival.accepted.peer, home),
        slot(std::move(arrival.slot)),
        target(std::move(arrival.target)) {}

  // Whether something that was sent from inside a sandbox may not have reached the other end yet.
  [[nodiscard]] bool has_bytes_in_transit() const {
    const Tunnel* tunnel = target ? target->tunnel : nullptr;
    if (tunnel == nullptr) return target != nullptr;
    const bool is_published = std::holds_alternative<FixedTarget::Published>(target->way);
    Stream& inside = is_published ? *tunnel->origin : *tunnel->client;
    Socket& outside = (is_published ? tunnel->client : tunnel->origin)->socket();
    constexpr int size_of_fin = 1;
    return !inside.socket().peer_finished() || inside.has_unread() || unread_bytes(inside.socket().fd()) > 0 ||
           outside.backlog() > 0 || unacknowledged_bytes(outside.fd()) > size_of_fin;
  }

  Quota::Slot slot;
  std::unique_ptr<FixedTarget> target;
  std::optional<Job<>> serving;
};

void Sessions::serve(Arrival arrival) {
  auto session = std::make_unique<Session>(arrival, sandbox_);
  Task<> serving = ingress_.serve(*session, arrival.accepted.take_stream(loop_), arrival.kind, session->target.get());
  roster_.enter(*session);
  session.release()->serving.emplace(loop_, std::move(serving), &roster_.changed());
}

void Sessions::close_departed() {
  while (const std::unique_ptr<Session> session{static_cast<Session*>(roster_.take_departed())}) {
    session->serving.reset();
    ingress_.note_closing(*session);
  }
}

Task<> Sessions::keep_closing() {
  for (Timer alarm(loop_); true;) {
    const std::optional<WallTime> next_expiry = roster_.cut_expired();
    close_departed();
    if (next_expiry) alarm.start(std::clamp<Duration>(*next_expiry - wall_time(), 1ms, 1s));  // The clock may be set.
    co_await any_of(roster_.changed(), alarm);
  }
}

void Sessions::follow(const std::shared_ptr<const Configuration>& configuration) {
  roster_.for_each([&](Client& client) { ingress_.follow(client, configuration); });
  close_departed();
}

void Sessions::follow(const std::shared_ptr<const Configuration>& configuration, const Match& changed) {
  roster_.for_each_under(changed, [&](Client& client) { ingress_.follow(client, configuration); });
  close_departed();  // Before another thread can tell the operator that the change is in force.
}

void Sessions::close_all(std::optional<Cause> cause) {
  roster_.dismiss_all(cause);
  close_departed();
}

Task<> Sessions::deliver_last_bytes(Duration patience) {
  constexpr Duration between_looks = 2ms;  // No event tells that the kernel has sent it all.
  // A request may lie unread. One turn of the loop finds it, and it has been judged before the next.
  for (int turn = 0; turn < 2; ++turn) co_await sleep_for(loop_, 0ms);
  for (Timer deadline(loop_, patience); true;) {
    bool any_in_transit = false;
    roster_.for_each([&](Client& session) {
      if (!static_cast<Session&>(session).has_bytes_in_transit()) return;
      any_in_transit = true;
      if (deadline.expired()) session.cut(Cause::revoked);
    });
    if (!any_in_transit || deadline.expired()) co_return;
    co_await sleep_for(loop_, between_looks);
  }
}

}  // namespace srt
