// Tunnels that open with TLS, which the policy would have us end.
#include "proxy/ingress/tunnel_server.hpp"
#include "proxy/tls/alert.hpp"

namespace srt {
namespace {

// The first protocol of a hello that offers some, and no HTTP among them. Leaves the hello unread.
Task<std::optional<std::string>> peek_other_protocol(Stream& stream, Timer& deadline) {
  using Finding = tls::HelloReader::Finding;
  tls::HelloReader hello;
  for (Finding finding = Finding::need_more; finding == Finding::need_more;) {
    const auto [status, bytes] = stream.read();
    if (status == Stream::Status::data) {
      finding = hello.feed(bytes);
      continue;
    }
    if (status != Stream::Status::blocked || deadline.expired()) break;
    co_await any_of(stream.changed(), deadline);
  }
  stream.unread(hello.bytes_fed());
  co_return hello.other_protocol();
}

}  // namespace

// The place that a tunnel holds among its workload's for as long as it is terminated.
OrRefusal<Quota::Slot> TunnelServer::take_slot(const Attempt& attempt) {
  const std::size_t limit = attempt.policy->max_tunnels();
  if (Quota::Slot slot = attempt.workload->take_tunnel_slot(limit)) return slot;
  return refuse(Cause::too_many_tunnels, fmt::format("{} terminated tunnels are open already", limit), "maxTunnels");
}

// TLS for another protocol has no requests to judge, so it is never terminated. `origin` and `slot` may be null.
TunnelServer::Negotiation TunnelServer::serve_tls(Attempt& attempt, std::unique_ptr<Stream> stream,
                                                  std::unique_ptr<Stream> origin, Timer& deadline, Quota::Slot slot) {
  const std::optional<std::string> other = co_await peek_other_protocol(*stream, deadline);
  if (!other) {
    origin.reset();
    OrRefusal<Quota::Slot> held = slot ? std::move(slot) : take_slot(attempt);
    if (!held) co_return co_await refuse_late(attempt, held.error(), std::move(stream));
    co_return co_await terminate(attempt, std::move(stream), deadline, std::move(*held));
  }
  slot.reset();
  const auto judgement = [&] { return gate_.judge_as_opaque(attempt); };
  OrRefusal<> allowed = co_await gate_.settle(attempt, stream->socket(), judgement);
  if (!allowed)
    allowed.error().reason =
        fmt::format("TLS for {} is not HTTP, and cannot be read: {}", *other, allowed.error().reason);
  OrRefusal<Tunnel> tunnel = allowed ? OrRefusal<Tunnel>() : failure_of(allowed);
  if (allowed) tunnel = co_await open_opaque(attempt, stream, std::move(origin));
  if (tunnel) co_return std::move(*tunnel);
  attempt.record.finish(tunnel.error());
  const auto alert = allowed ? tls::Alert::internal_error : tls::Alert::no_application_protocol;
  co_await say_last(*stream, tls::fatal_alert(alert));
  co_return std::nullopt;
}

TunnelServer::Negotiation TunnelServer::terminate(Attempt& attempt, std::unique_ptr<Stream> stream, Timer& deadline,
                                                  Quota::Slot slot) {
  using enum tls::Versions;
  if (!gate_.let_through(attempt, Sight::requests, std::nullopt)) co_return std::nullopt;
  const Dialect& dialect = dialect_with(attempt.workload->decider());
  const NetworkSettings& settings = attempt.policy->settings();
  const tls::Terminator::Options options{
      .authority = *attempt.workload->authority(),
      .host = attempt.destination().host,
      .leaf_follows_server_name = !settings.require_host_match,
      .versions = !dialect.http2                         ? http1
                  : settings.tls_terminate->prefer_http2 ? http2_or_1
                                                         : http1_or_2,
      .insist_on_protocol = dialect.insists_on_protocol,
  };
  const Stopwatch handshake;
  auto terminated = co_await terminator_.accept(std::move(stream), options, deadline);
  attempt.record.dial_times.tls.add(handshake.elapsed());
  if (!terminated) {
    attempt.record.finish({Cause::client_tls_failed, "TLS from the client failed: " + terminated.error().message});
    co_return std::nullopt;
  }
  auto reading =
      std::make_unique<TunnelReading>(/*is_terminated=*/true, std::move(terminated->server_name), std::move(slot));
  Tunnel tunnel{.client = std::move(terminated->stream), .reading = std::move(reading)};
  co_return tunnel;
}

}  // namespace srt
