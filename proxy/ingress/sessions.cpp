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
  session->departures = &departures_;
  open_.push_back(*session);
  session.release()->serving.emplace(loop_, std::move(serving), &departures_.changed);
}

void Sessions::close(ListNode& sessions) {
  while (const std::unique_ptr<Session> session{sessions.pop_front<Session>()}) {
    session->serving.reset();
    ingress_.note_closing(*session);
  }
}

Task<> Sessions::close_departed() {
  for (; true; close(departures_.clients)) co_await next(departures_.changed);
}

void Sessions::follow(const std::shared_ptr<const Configuration>& configuration) {
  open_.for_each<Session>([&](Session& session) { ingress_.follow(session, configuration); });
}

void Sessions::close_all(std::optional<Cause> cause) {
  if (cause) open_.for_each<Session>([&](Session& session) { session.cut(*cause); });
  close(open_);
  close(departures_.clients);
}

Task<> Sessions::deliver_last_bytes(Duration patience) {
  constexpr Duration between_looks = 2ms;  // No event tells that the kernel has sent it all.
  for (Timer deadline(loop_, patience); true;) {
    bool any_in_transit = false;
    open_.for_each<Session>([&](Session& session) {
      if (!session.has_bytes_in_transit()) return;
      any_in_transit = true;
      if (deadline.expired()) session.cut(Cause::revoked);
    });
    if (!any_in_transit || deadline.expired()) co_return;
    co_await sleep_for(loop_, between_looks);
  }
}

}  // namespace srt
