#include "proxy/ingress/termination.hpp"

#include "proxy/ingress/http2_session.hpp"
#include "proxy/ingress/http_session.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

tls::Versions versions_for(const Attempt& attempt) {
  using enum tls::Versions;
  if (!attempt.client().services.dialect.http2) return http1;
  return attempt.policy()->settings().tls_terminate->prefer_http2 ? http2_or_1 : http1_or_2;
}

}  // namespace

OrRefusal<Quota::Slot> take_tunnel_slot(const Attempt& attempt) {
  const int limit = attempt.policy()->settings().tls_terminate->max_tunnels;
  if (Quota::Slot slot = attempt.workload().take_tunnel_slot(limit)) return slot;
  return refuse(Cause::too_many_tunnels, fmt::format("{} terminated tunnels are open already", limit), "maxTunnels");
}

Task<std::optional<Tunnel>> serve_terminated(Attempt& attempt, std::unique_ptr<Stream> stream, Timer& deadline,
                                             Quota::Slot slot) {
  Client& client = attempt.client();
  Services& services = client.services;
  attempt.begin_errand(nullptr, Sight::requests);
  const tls::Terminator::Terms terms{
      .authority = *attempt.workload().authority(),
      .host = attempt.destination().host,
      .leaf_follows_server_name = !attempt.policy()->settings().require_host_match,
      .versions = versions_for(attempt),
      .insist_on_protocol = services.dialect.insists_on_protocol,
  };
  auto terminated = co_await services.terminator.accept(std::move(stream), terms, deadline);
  if (!terminated) {
    services.metrics.client_handshake_failures->Increment();
    services.log.debug("fail TLS from a client of {} ({})", attempt.destination().authority(),
                       terminated.error().message);
    co_return std::nullopt;
  }
  const Enclosure enclosure{attempt.destination(), /*secure=*/true, std::move(terminated->server_name)};
  if (terminated->stream->agreed_on_http2()) {
    co_await serve_http2(client, std::move(terminated->stream), enclosure);
    co_return std::nullopt;
  }
  deadline.start(services.limits.head);
  std::optional<Tunnel> upgraded = co_await serve_http(client, std::move(terminated->stream), deadline, &enclosure);
  if (upgraded) upgraded->slot = std::move(slot);
  co_return upgraded;
}

}  // namespace srt
