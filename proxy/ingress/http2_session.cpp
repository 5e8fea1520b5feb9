#include "proxy/ingress/http2_session.hpp"

#include "proxy/exchange/exchange.hpp"
#include "proxy/exchange/origin_sessions.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

using Lack = http::Channel::Lack;

Task<> serve_stream(Client& client, std::unique_ptr<http2::Substream> stream, const Enclosure& enclosure,
                    OriginSessions& origins) {
  auto head = stream->read_head();
  for (Timer deadline(client.services.loop); !head && head.error() == Lack::blocked; head = stream->read_head()) {
    deadline.start(client.services.limits.head);
    co_await any_of(stream->changed(), deadline);
    if (deadline.expired()) co_return;
  }
  if (head) {
    Request request{.client = *stream, .enclosure = &enclosure, .head = std::move(*head), .origin_sessions = &origins};
    Exchange exchange(client, request);
    const Sequel sequel = co_await exchange.run();
    if (sequel == Sequel::decline) stream->decline();
  } else if (head.error() == Lack::malformed) {
    co_await turn_away_unparsable(client, *stream);
  }
}

}  // namespace

Task<> serve_http2(Client& client, std::unique_ptr<Stream> stream, const Enclosure& enclosure) {
  Services& services = client.services;
  http2::Session session(std::move(stream), http2::Session::Peer::client,
                         http2_terms(client, services.max_request_head()));
  OriginSessions origins(client);
  JobSet exchanges(services.loop);
  Timer idle(services.loop, services.limits.head);

  // When the session has ended, so do its exchanges, each with its record.
  for (bool was_busy = false; !session.ended() || !exchanges.empty();) {
    while (auto next_stream = session.accept()) {
      exchanges.spawn(serve_stream(client, std::move(next_stream), enclosure, origins));
      was_busy = true;
    }
    if (services.draining) session.go_away();
    if (exchanges.empty() && std::exchange(was_busy, false)) idle.start(services.limits.keep_alive);
    if (exchanges.empty() && idle.expired()) break;
    // A drain wakes only an idle session: some clients give up their open streams when they are told to go away.
    Event& news = exchanges.empty() ? services.drain_begun : exchanges.one_finished();
    co_await any_of(session.changed(), news, idle);
  }
  co_await session.close(services.limits);
}

}  // namespace srt
