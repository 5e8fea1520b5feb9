#include "proxy/ingress/request_server.hpp"

#include "base/base64.hpp"
#include "proxy/credentials/websocket_filter.hpp"
#include "proxy/request/origin_sessions.hpp"

namespace srt {
namespace {

using NoInput = http::Channel::NoInput;

Task<std::expected<http::Head, NoInput>> read_request(http::Connection& connection, const Limits& limits, Drain& drain,
                                                      Timer& deadline, bool idle) {
  for (bool has_hurried = false; true;) {
    auto head = connection.read_head();
    if (head || head.error() != NoInput::blocked || deadline.expired()) co_return head;
    if (connection.message_started() && std::exchange(idle, false)) deadline.start(limits.head);
    if (idle && drain.is_in_a_hurry && !std::exchange(has_hurried, true))
      deadline.start(std::min<Duration>(limits.keep_alive, 1s));
    co_await any_of(connection.stream().changed(), drain.begun, deadline);
  }
}

std::optional<Login> login_in(const http::Head& head) {
  constexpr std::string_view scheme = "Basic ";
  constexpr std::string_view bearer = "Bearer ";
  const std::string* value = head.find("proxy-authorization");
  if (value != nullptr && starts_with_ignoring_case(*value, bearer))
    return make_login("", trimmed(std::string_view(*value).substr(bearer.size())));
  if (value == nullptr || !starts_with_ignoring_case(*value, scheme)) return std::nullopt;
  const auto decoded = base64::decode(trimmed(std::string_view(*value).substr(scheme.size())));
  if (!decoded) return std::nullopt;
  std::string_view password = *decoded;
  const std::string_view user = take_until(password, ':');
  return make_login(user, password);
}

Refusal parse_error_of(const http::Channel& channel) {
  return {channel.error().too_large ? Cause::head_too_large : Cause::unparsable, std::string(channel.error().what)};
}

}  // namespace

Task<> dismiss(Stream& stream, const Limits& limits) {
  return race(stream.loop(), stream.close_gently(limits), sleep_for(stream.loop(), patience_with_the_refused));
}

Task<> RequestServer::serve_http1(Client& client, http::Connection& connection, Timer& deadline, Within within) {
  for (bool idle = false; true; idle = true) {
    const Disposition disposition = co_await serve_next(client, connection, deadline, within, idle);
    if (disposition == Disposition::close) co_await connection.stream().close_gently(limits_);
    if (disposition != Disposition::keep_alive) co_return;
    deadline.start(limits_.keep_alive);
    // It waits here, where it holds far less memory.
    while (!connection.stream().may_read() && !deadline.expired() && !drain_.has_begun) {
      connection.rest();
      co_await any_of(connection.changed(), drain_.begun, deadline);
    }
  }
}

Task<Disposition> RequestServer::serve_next(Client& client, http::Connection& connection, Timer& deadline,
                                            Within within, bool idle) {
  const OuterTunnel* tunnel = within.tunnel;
  connection.expect_message(/*bodyless=*/false);
  auto head = co_await read_request(connection, limits_, drain_, deadline, idle);
  if (!head && head.error() == NoInput::malformed)
    co_return co_await refuse_and_close(client, connection, tunnel, parse_error_of(connection), http::Head());
  if (!head) {
    // An idle client's TLS is ended in good order.
    if (tunnel != nullptr && head.error() == NoInput::blocked) connection.stream().finish();
    co_return Disposition::drop;
  }
  if (const OrRefusal<> admitted = tunnel == nullptr ? client.admit(login_in(*head), loop_.now()) : OrRefusal<>();
      !admitted) {
    co_await refuse_and_close(client, connection, tunnel, admitted.error(), std::move(*head));
    co_await dismiss(connection.stream(), limits_);
    co_return Disposition::drop;
  }
  if (tunnel == nullptr && head->method == "CONNECT") {
    *within.connect = std::move(*head);
    co_return Disposition::tunnel;
  }
  if (tunnel == nullptr && is_for_ca(client, *head)) {
    co_await send_ca(client, connection, std::move(*head));
    co_return Disposition::drop;
  }
  co_return co_await serve_request(client, connection, tunnel, std::move(*head));
}

Task<Disposition> RequestServer::serve_request(Client& client, http::Connection& connection, const OuterTunnel* tunnel,
                                               http::Head&& head) {
  Request request(recorder_, client, &connection, tunnel, std::move(head));
  const Disposition disposition = co_await pipeline_.run(request);
  if (disposition != Disposition::tunnel) co_return disposition;
  Tunnel upgraded{.client = connection.release_stream(),
                  .origin = std::move(request.upgraded_origin),
                  .holds_slot = request.terminated()};
  // Where there is a secret to hide, no other protocol is offered.
  if (!request.download_filter.empty()) upgraded.filter = std::make_unique<WebSocketFilter>(request.download_filter);
  co_await relay_.run(upgraded, request.attempt.record);
  co_return disposition;
}

// The record tells where it was going, if that can be told.
Task<Disposition> RequestServer::refuse_and_close(Client& client, http::Channel& channel, const OuterTunnel* tunnel,
                                                  Refusal refusal, http::Head head) {
  const bool is_connect = head.method == "CONNECT";
  const auto target = is_connect ? http::parse_authority_form(head.target) : http::parse_absolute_form(head.target);
  const std::string path = target ? target->path : "";
  const RequestFacts facts{&head, &path, /*is_target_read=*/true};
  Record record(recorder_, client, is_connect ? Protocol::connect : Protocol::http, is_connect ? nullptr : &facts);
  if (target) record.aim(target->host, target->port);
  if (tunnel != nullptr) record.aim(tunnel->attempt.record.host(), tunnel->attempt.record.port());
  head.keep_alive = false;
  co_return co_await responder_.refuse(record, std::move(refusal), head, channel);
}

http2::Session::Options RequestServer::http2_options(const Client& client, bool secure) const {
  return {client.dialect().max_head_under(limits_), [&client] { return client.buffer_budget(); }, secure};
}

Task<> RequestServer::serve_inside(Tunnel& tunnel) {
  OuterTunnel outer{*tunnel.attempt, tunnel.reading->is_terminated, std::move(tunnel.reading->server_name)};
  const auto serve = tunnel.client->agreed_on_http2() ? &RequestServer::serve_http2 : &RequestServer::serve_http1_in;
  return (this->*serve)(std::move(tunnel.client), std::move(outer));
}

Task<> RequestServer::serve_http1_in(std::unique_ptr<Stream> stream, OuterTunnel tunnel) {
  Client& client = tunnel.attempt.client();
  http::Connection connection = read_from(client, std::move(stream));
  Timer deadline(loop_, limits_.head);
  co_await serve_http1(client, connection, deadline, {.tunnel = &tunnel});
  if (!client.why_cut()) tunnel.attempt.record.finish();
}

Task<> RequestServer::serve_http2(std::unique_ptr<Stream> stream, OuterTunnel tunnel) {
  Client& client = tunnel.attempt.client();
  http2::Session session(std::move(stream), http2::Session::Peer::client, http2_options(client, /*secure=*/true));
  OriginSessions origins(loop_, limits_, client);
  tunnel.origin_sessions = &origins;
  JobSet requests(loop_);
  Timer idle(loop_, limits_.head);
  // When the session has ended, so do its requests, each with its record.
  for (bool was_busy = false; !session.ended() || !requests.empty();) {
    while (auto next_stream = session.accept()) {
      requests.spawn(serve_stream(client, std::move(next_stream), tunnel));
      was_busy = true;
    }
    if (drain_.has_begun) session.go_away();
    if (requests.empty() && std::exchange(was_busy, false)) idle.start(limits_.keep_alive);
    if (requests.empty() && idle.expired()) break;
    // A drain wakes only an idle session: some clients give up their open streams when they are told to go away.
    Event& news = requests.empty() ? drain_.begun : requests.one_finished();
    co_await any_of(session.changed(), news, idle);
  }
  co_await session.close(limits_);
  tunnel.attempt.record.finish();
}

Task<> RequestServer::serve_stream(Client& client, std::unique_ptr<http2::Substream> stream,
                                   const OuterTunnel& tunnel) {
  Timer deadline(loop_, limits_.head);
  auto head = co_await stream->await_head(deadline);
  if (head) {
    Request request(recorder_, client, stream.get(), &tunnel, std::move(*head));
    const Disposition disposition = co_await pipeline_.run(request);
    if (disposition == Disposition::decline) stream->decline();
  } else if (head.error() == NoInput::malformed) {
    co_await refuse_and_close(client, *stream, &tunnel, parse_error_of(*stream), http::Head());
  } else if (stream->overflowed()) {
    co_await refuse_and_close(client, *stream, &tunnel, out_of_buffers(), http::Head());
  } else {
    Record cancelled(recorder_, client, Protocol::http);
    cancelled.aim(tunnel.attempt.record.host(), tunnel.attempt.record.port());
  }
}

Task<> RequestServer::refuse_http1(Record& record, const Refusal& refusal, std::unique_ptr<Stream> stream,
                                   Timer& deadline) {
  http::Connection connection = read_from(record.client(), std::move(stream));
  connection.expect_message(/*bodyless=*/false);
  const bool answered = co_await refuse_next(record, refusal, connection, deadline);
  if (answered) co_return co_await connection.stream().close_gently(limits_);
  connection.socket().reset_on_close(true);
}

// Once it has been answered, a client must connect again, and be judged again.
Task<> RequestServer::refuse_http2(Record& record, const Refusal& refusal, std::unique_ptr<Stream> stream,
                                   bool secure) {
  http2::Session session(std::move(stream), http2::Session::Peer::client, http2_options(record.client(), secure));
  Timer deadline(loop_, limits_.head);
  for (bool answered = false; !session.ended() && !deadline.expired();) {
    if (const auto request = session.accept()) {
      answered = co_await refuse_next(record, refusal, *request, deadline);
    } else if (answered) {
      break;
    } else {
      co_await any_of(session.changed(), deadline);
    }
  }
  co_await session.close(limits_);
}

Task<bool> RequestServer::refuse_next(Record& record, const Refusal& refusal, http::Channel& channel, Timer& deadline) {
  auto head = co_await channel.await_head(deadline);
  if (!head) co_return false;
  head->keep_alive = false;
  const Disposition disposition = co_await responder_.refuse(record, refusal, *head, channel);
  co_return disposition != Disposition::drop;
}

}  // namespace srt
