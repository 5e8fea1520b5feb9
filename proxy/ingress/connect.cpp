#include "proxy/ingress/connect.hpp"

#include "proxy/exchange/exchange.hpp"
#include "proxy/exchange/request_checks.hpp"
#include "proxy/ingress/opening.hpp"
#include "proxy/ingress/other_tls.hpp"
#include "proxy/ingress/ssh_refusal.hpp"
#include "proxy/ingress/termination.hpp"
#include "proxy/ingress/transparent.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr std::string_view established = "HTTP/1.1 200 Connection Established\r\n\r\n";
constexpr Duration wait_for_banner = 1s;

Task<Opening> read_opening(Stream& stream, Timer& deadline) {
  Opening opening = Opening::undecided;
  for (std::size_t count = 1; count <= tls_mark_size && opening == Opening::undecided; ++count) {
    const std::string start = co_await stream.peek(count, deadline);
    opening = tls_or_other(start);
  }
  co_return opening;
}

// `srt-launch --relay` names itself, since ssh may use it for any port.
bool may_carry_ssh(const Attempt& attempt, const http::Head& request) {
  return attempt.port() == ssh::port || request.has_item("user-agent", "srt-launch");
}

// The client has had its 200, so no status can follow. Only SSH can still be told of a refusal.
Task<std::optional<Tunnel>> serve_unreadable(Attempt& attempt, std::unique_ptr<Stream> stream, bool may_be_ssh) {
  const OrRefusal<> allowed = co_await attempt.settle_as_opaque(stream->socket());
  Opened origin = nullptr;
  if (allowed) origin = co_await attempt.open_tunnel(*stream);
  if (allowed && origin) co_return opaque_tunnel(attempt, std::move(stream), std::move(*origin));
  const Refusal& refusal = allowed ? origin.error() : allowed.error();
  attempt.record(refusal);
  if (may_be_ssh) {
    Timer deadline(stream->loop(), wait_for_banner);
    const std::string start = co_await stream->peek(ssh::start_of_banner.size(), deadline);
    if (start == ssh::start_of_banner) stream->write(ssh::refusal(refusal.reason));
  }
  co_await stream->close_gently(attempt.client().services.limits);
  co_return std::nullopt;
}

Task<std::optional<Tunnel>> intercept(Attempt& attempt, const http::Head& request, std::unique_ptr<Stream> stream,
                                      Quota::Slot slot) {
  stream->write(established);
  Timer deadline(stream->loop(), attempt.policy()->settings().tls_terminate->handshake_timeout);
  const Opening opening = co_await read_opening(*stream, deadline);
  if (opening == Opening::other) {
    slot.reset();
    if (attempt.must_be_read()) co_return co_await serve_by_opening(attempt, std::move(stream));
    co_return co_await serve_unreadable(attempt, std::move(stream), may_carry_ssh(attempt, request));
  }
  if (opening == Opening::tls) {
    const std::optional<std::string> other = co_await peek_other_protocol(*stream, deadline);
    if (!other) co_return co_await serve_terminated(attempt, std::move(stream), deadline, std::move(slot));
    slot.reset();
    co_return co_await serve_other_tls(attempt, *other, std::move(stream), nullptr);
  }
  attempt.record_admission();
  co_return std::nullopt;
}

OrRefusal<> aim(Attempt& attempt, const http::Head& request) {
  auto target = read_connect_target(request, attempt.client().services.dialect);
  if (!target) return failure_of(target);
  attempt.aim(target->host, target->port);
  return {};
}

// The slot that an admitted tunnel needs if it is to be terminated, and else null.
OrRefusal<Quota::Slot> make_room(Attempt& attempt) {
  if (attempt.policy()->terminates(attempt.destination())) return take_tunnel_slot(attempt);
  if (auto allowed = attempt.judge_opacity(); !allowed) return failure_of(allowed);
  return nullptr;
}

}  // namespace

Task<std::optional<Tunnel>> serve_connect(Client& client, http::Connection& connection, const http::Head& request) {
  Attempt attempt(client, Protocol::connect);
  OrRefusal<> admitted = aim(attempt, request);
  if (admitted) admitted = co_await attempt.settle(connection, Sight::requests);
  OrRefusal<Quota::Slot> slot = admitted ? make_room(attempt) : failure_of(admitted);
  if (slot && *slot) co_return co_await intercept(attempt, request, connection.release_stream(), std::move(*slot));

  Opened origin = nullptr;
  if (slot) origin = co_await attempt.open_tunnel(connection.stream());
  if (slot && origin) {
    connection.stream().write(established);
    co_return opaque_tunnel(attempt, connection.release_stream(), std::move(*origin));
  }
  const Refusal& refusal = slot ? origin.error() : slot.error();
  const Sequel sequel = co_await turn_away(attempt, refusal, request, connection);
  if (sequel == Sequel::close) co_await connection.stream().close_gently(client.services.limits);
  co_return std::nullopt;
}

}  // namespace srt
