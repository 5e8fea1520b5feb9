#include "proxy/ingress/termination.hpp"

namespace srt {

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
      .insist_on_http_1_1 = services.dialect.insists_on_protocol,
  };
  auto terminated = co_await services.terminator.accept(std::move(stream), terms, deadline);
  if (!terminated) {
    services.metrics.client_handshake_failures->Increment();
    services.log.debug("fail TLS from a client of {} ({})", attempt.destination().authority(),
                       terminated.error().message);
    co_return std::nullopt;
  }
  Enclosure enclosure{attempt.destination(), /*secure=*/true, std::move(terminated->server_name)};
  deadline.start(services.limits.head);
  std::optional<Tunnel> upgraded = co_await serve_http(client, std::move(terminated->stream), deadline, &enclosure);
  if (upgraded) upgraded->slot = std::move(slot);
  co_return upgraded;
}

}  // namespace srt
