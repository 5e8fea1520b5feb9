#include "proxy/request/origin_sessions.hpp"

#include "proxy/io/timer.hpp"

namespace srt {

OriginSessions::Dialling::Dialling(OriginSessions* sessions) : sessions_(sessions) {
  if (sessions_ != nullptr) ++sessions_->dials_;
}

OriginSessions::Dialling::~Dialling() {
  if (sessions_ == nullptr) return;
  --sessions_->dials_;
  sessions_->dial_ended_.notify();
}

Task<std::unique_ptr<http2::Substream>> OriginSessions::take_stream(const Policy& policy, http::Channel& asker) {
  while (asker.can_send()) {
    if (auto stream = open_stream(policy)) co_return stream;
    if (dials_ == 0 || !sharing_likely_) break;
    co_await any_of(dial_ended_, asker.changed());
  }
  co_return nullptr;
}

std::unique_ptr<http2::Substream> OriginSessions::open_stream(const Policy& policy) {
  std::erase_if(held_, [&](const Held& held) {
    return !held.session || (held.session->idle() && (held.policy != policy || !held.session->has_room()));
  });
  for (const Held& held : held_) {
    if (held.policy == policy && held.session->has_room()) return held.session->open();
  }
  return nullptr;
}

Task<> OriginSessions::retire_when_unused(Held& held) {
  Timer unused(loop_);
  while (!held.session->idle() || (held.session->has_room() && !unused.expired())) {
    unused.start(limits_.idle_origin);
    co_await any_of(held.session->changed(), unused);
  }
  held.session.reset();
  held.place.reset();
}

Quota::Slot OriginSessions::take_place() {
  if (Quota::Slot place = own_place_.take(1)) return place;
  const Workload& workload = *client_.workload();
  return workload.account().connections.take(workload.limits().connections);
}

Task<OrRefusal<std::unique_ptr<http2::Substream>>> OriginSessions::adopt(const Policy& policy,
                                                                         std::unique_ptr<Stream> transport,
                                                                         Quota::Slot place) {
  const Stream& tls = *transport;
  const http2::Session::Options options{http::max_response_head, [this] { return client_.buffer_budget(); }};
  auto session = std::make_unique<http2::Session>(std::move(transport), http2::Session::Peer::origin, options);
  Timer deadline(loop_, limits_.dial);
  while (!session->greeted() && !session->ended() && !deadline.expired()) co_await any_of(session->changed(), deadline);
  sharing_likely_ = session->greeted() && session->has_room();
  if (const auto why = session->ended() ? tls.why_rejected() : std::nullopt) {
    co_return refuse(Cause::tls_failed, fmt::format("TLS to the origin failed: {}", *why));
  }
  if (!sharing_likely_) co_return refuse(Cause::bad_response, "the origin chose HTTP/2, but takes no request in it");
  std::unique_ptr<http2::Substream> first = session->open();
  Held& held = held_.emplace_back(policy, std::move(place), std::move(session));
  held.retirement.emplace(loop_, retire_when_unused(held), &retired_);
  co_return first;
}

}  // namespace srt
