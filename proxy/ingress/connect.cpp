#include "proxy/exchange/exchange.hpp"
#include "proxy/exchange/request_checks.hpp"
#include "proxy/ingress/session.hpp"

namespace srt {
namespace {

constexpr std::string_view established = "HTTP/1.1 200 Connection Established\r\n\r\n";

enum class Opening : std::uint8_t { tls, other, nothing };

// A byte at a time, since another protocol may send only one and then wait.
Task<Opening> read_opening(Stream& stream, Timer& deadline) {
  for (std::size_t count = 1; count <= 3; ++count) {
    const std::string start = co_await stream.peek(count, deadline);
    if (start.size() < count) co_return Opening::nothing;
    const auto byte = static_cast<unsigned char>(start.back());
    if (count == 1 ? byte != 0x16 : count == 2 ? byte != 3 : byte > 3) co_return Opening::other;
  }
  co_return Opening::tls;
}

Task<std::optional<Tunnel>> serve_terminated(Attempt& attempt, std::unique_ptr<Stream> stream, Timer& deadline) {
  Client& client = attempt.client();
  Services& services = client.services;
  const tls::Terminator::Terms terms{
      .authority = *attempt.workload().authority(),
      .host = attempt.destination().host,
      .leaf_follows_server_name = !attempt.policy()->settings().require_host_match,
      .insist_on_http_1_1 = services.dialect.insists_on_protocol,
  };
  auto terminated = co_await services.terminator.accept(std::move(stream), terms, deadline);
  if (!terminated) {
    services.metrics.client_handshake_failures->Increment();
    services.log.debug("fail TLS from a client of {} ({})", attempt.destination().authority(),
                       terminated.error().message);
    co_return std::nullopt;
  }
  const Enclosure enclosure{attempt.destination(), std::move(terminated->server_name)};
  deadline.start(services.limits.head);
  co_return co_await serve_http(client, std::move(terminated->stream), deadline, &enclosure);
}

// The client has had its 200, so a refusal can only close the tunnel.
Task<std::optional<Tunnel>> serve_unreadable(Attempt& attempt, std::unique_ptr<Stream> stream) {
  OrRefusal<> allowed = attempt.judge(Sight::nothing);
  if (allowed) allowed = attempt.judge_opacity();
  Opened origin = nullptr;
  if (allowed) origin = co_await attempt.open_tunnel(*stream);
  if (allowed && origin) co_return opaque_tunnel(attempt, std::move(stream), std::move(*origin));
  attempt.record(allowed ? origin.error() : allowed.error());
  co_await stream->close_gently(attempt.client().services.limits);
  co_return std::nullopt;
}

Task<std::optional<Tunnel>> intercept(Attempt& attempt, std::unique_ptr<Stream> stream, Quota::Slot slot) {
  stream->write(established);
  Timer deadline(stream->loop(), attempt.policy()->settings().tls_terminate->handshake_timeout);
  const Opening opening = co_await read_opening(*stream, deadline);
  if (opening == Opening::other) {
    slot.reset();
    co_return co_await serve_unreadable(attempt, std::move(stream));
  }
  attempt.begin_errand(nullptr, Sight::requests);
  if (opening == Opening::nothing) co_return std::nullopt;
  std::optional<Tunnel> upgraded = co_await serve_terminated(attempt, std::move(stream), deadline);
  if (upgraded) upgraded->slot = std::move(slot);
  co_return upgraded;
}

// The slot that the tunnel needs if it is to be terminated, and else null.
OrRefusal<Quota::Slot> admit(Attempt& attempt, const http::Head& request) {
  auto target = read_connect_target(request, attempt.client().services.dialect);
  if (!target) return failure_of(target);
  attempt.aim(target->host, target->port);
  if (auto judged = attempt.judge(Sight::requests); !judged) return failure_of(judged);
  if (!attempt.policy()->terminates(attempt.destination())) {
    if (auto allowed = attempt.judge_opacity(); !allowed) return failure_of(allowed);
    return nullptr;
  }
  const int limit = attempt.policy()->settings().tls_terminate->max_tunnels;
  if (Quota::Slot slot = attempt.workload().take_tunnel_slot(limit)) return slot;
  return refuse(Cause::too_many_tunnels, fmt::format("{} terminated tunnels are open already", limit), "maxTunnels");
}

}  // namespace

Task<std::optional<Tunnel>> serve_connect(Client& client, http::Connection& connection, const http::Head& request) {
  Attempt attempt(client, Protocol::connect);
  OrRefusal<Quota::Slot> slot = admit(attempt, request);
  if (slot && *slot) co_return co_await intercept(attempt, connection.release_stream(), std::move(*slot));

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
