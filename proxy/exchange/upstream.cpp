#include "proxy/exchange/upstream.hpp"

#include "proxy/exchange/origin_sessions.hpp"
#include "proxy/http/method.hpp"
#include "proxy/upstream/delivery.hpp"

namespace srt {

constexpr int max_times_declined = 8;

Task<OrRefusal<Sequel>> Upstream::forward(bool secure, bool personal) {
  Client& client = attempt_.client();
  OriginPool::Key key{attempt_.policy(), attempt_.destination(), secure, request_.origin_sessions != nullptr,
                      client.sandbox};
  if (!key.offered_http2) take_idle(key);

  for (int declined = 0; true; hang_up()) {
    OrRefusal<> ready;
    if (key.offered_http2) ready = co_await share(key);
    if (ready && channel() == nullptr) ready = co_await dial();
    if (!ready) co_return failure_of(ready);
    attempt_.begin_errand(&channel()->socket(), Sight::requests);
    if (client.revoked()) co_return Sequel::drop;

    Forwarder forwarder(client, *attempt_.policy(), request_, *channel(), sent_);
    OrRefusal<Sequel> outcome = co_await forwarder.run();
    const bool found_dead =
        !outcome && outcome.error().cause == Cause::bad_response && reused_ && forwarder.origin_was_silent();
    if (found_dead && connection_) services_.origins.note_closing(key, idle_for_);
    if (forwarder.origin_is_personal() || personal) key.only_for_client = client.id;
    if (key.only_for_client != 0) client.has_own_origins = true;
    if (connection_ && forwarder.origin_reusable()) services_.origins.put(key, std::move(connection_));
    if (outcome) co_return outcome;

    if (stream_ && stream_->was_declined()) {
      if (!sent_.is_whole() || ++declined == max_times_declined) co_return Sequel::decline;
      continue;
    }
    // The origin may have closed an idle connection just as we took it.
    if (!found_dead || repeating_) co_return outcome;
    repeating_ = can_repeat();
    if (!repeating_) repeating_ = co_await can_send_afresh();
    if (!repeating_) co_return give_up(std::move(outcome.error()));
  }
}

// A request that provably never arrived has not been sent yet, whatever its method.
Task<bool> Upstream::can_send_afresh() {
  if (!connection_ || !acknowledged_) co_return false;
  const bool undelivered = co_await closed_before_delivery(connection_->stream(), *acknowledged_);
  co_return sent_.is_whole() && undelivered;
}

// A reset says that the origin closed with the request unread, but proves nothing. A client that reuses connections
// would have met the same without us, and has its own rule for it.
OrRefusal<Sequel> Upstream::give_up(Refusal failure) {
  const http::Connection* client = request_.client.connection();
  const bool was_reset = connection_ && !connection_->can_send();
  if (!was_reset || client == nullptr || !client->between_responses()) return std::unexpected(std::move(failure));
  attempt_.record(failure);
  hang_up();
  return Sequel::close;
}

void Upstream::hang_up() {
  connection_.reset();
  stream_.reset();
  place_.reset();
}

http::Channel* Upstream::channel() const {
  if (stream_) return stream_.get();
  return connection_.get();
}

void Upstream::take_idle(OriginPool::Key& key) {
  const auto risk = can_repeat() ? OriginPool::Risk::can_repeat : OriginPool::Risk::cannot_repeat;
  for (const std::uint64_t owner : {attempt_.client().id, std::uint64_t{0}}) {
    if (owner != 0 && !attempt_.client().has_own_origins) continue;
    key.only_for_client = owner;
    OriginPool::Taken taken = services_.origins.take(key, risk);
    connection_ = std::move(taken.connection);
    idle_for_ = taken.idle_for;
    acknowledged_ = taken.acknowledged;
    reused_ = connection_ != nullptr;
    if (reused_) return services_.metrics.origins_reused->Increment();
  }
}

// Finds a stream or an idle connection. Failing that, it takes the place that a new connection needs.
Task<OrRefusal<>> Upstream::share(OriginPool::Key& key) {
  OriginSessions& sessions = *request_.origin_sessions;
  stream_ = co_await sessions.take_stream(attempt_.policy(), request_.client);
  if (!request_.client.can_send()) co_return refuse(Cause::client_left, "the client left");
  reused_ = stream_ != nullptr;
  if (stream_) {
    services_.metrics.origins_reused->Increment();
    co_return OrRefusal<>();
  }
  place_ = sessions.take_place();
  if (!place_) co_return refuse(Cause::connection_limit, "too many connections are open", "limits.connections");
  if (!repeating_) take_idle(key);
  co_return OrRefusal<>();
}

Task<OrRefusal<>> Upstream::dial() {
  reused_ = false;
  OriginSessions* sessions = request_.origin_sessions;
  const OriginSessions::Dialling dialling(sessions);
  const tls::Versions versions = sessions != nullptr ? tls::Versions::http2_or_1 : tls::Versions::http1;
  Opened stream = co_await attempt_.open_for_requests(request_.client, versions);
  if (sessions != nullptr && stream && (*stream)->agreed_on_http2()) {
    auto first = co_await sessions->adopt(attempt_.policy(), std::move(*stream), std::move(place_));
    if (!first) co_return failure_of(first);
    stream_ = std::move(*first);
    co_return OrRefusal<>();
  }
  if (sessions != nullptr && request_.client.can_send()) sessions->expect_no_sharing();
  if (!stream) co_return failure_of(stream);
  connection_ =
      std::make_unique<http::Connection>(std::move(*stream), http::Parser::Kind::response, http::max_response_head);
  co_return OrRefusal<>();
}

bool Upstream::can_repeat() const {
  return services_.dialect.repeats_requests && request_.head.framing == http::Framing::no_body &&
         http::is_idempotent(request_.head.method);
}

}  // namespace srt
