#include "proxy/ingress/tunnel_server.hpp"

#include "proxy/credentials/opaque_filter.hpp"
#include "proxy/protocol/ssh_refusal.hpp"

namespace srt {
namespace {

constexpr std::string_view established = "HTTP/1.1 200 Connection Established\r\n\r\n";
constexpr Duration wait_for_banner = 1s;

Task<Sniffed> sniff_for_tls(Stream& stream, Timer& deadline) {
  Sniffed sniffed = Sniffed::undecided;
  for (std::size_t count = 1; count <= tls_mark_size && sniffed == Sniffed::undecided; ++count) {
    const std::string start = co_await stream.peek(count, deadline);
    sniffed = tls_or_other(start);
  }
  co_return sniffed;
}

Task<OrRefusal<BodyFilter>> hider_for(const Attempt& attempt, Loop& loop) {
  BodyFilter hider;
  for (Vault* vault : attempt.vaults()) {
    if (vault == nullptr) continue;
    std::ignore = co_await vault->refresh_for(attempt.destination(), loop);  // What it last held is hidden anyway.
    auto keyring = vault->keyring_for(attempt.destination(), Vault::Passage::hide_only);
    if (!keyring) co_return failure_of(keyring);
    if (*keyring) hider.add_with_escapes((*keyring)->to_sentinel);
  }
  co_return hider;
}

}  // namespace

TunnelServer::Negotiation TunnelServer::serve_connect(Attempt& attempt, http::Connection& connection,
                                                      const http::Head& request) {
  const OrRefusal<http::Target> target = read_connect_target(request, attempt.client().dialect());
  if (target) attempt.record.aim(target->host, target->port);
  const auto judgement = [&] { return gate_.judge_connect(attempt); };
  OrRefusal<> admitted = target ? judgement() : std::unexpected(target.error());
  if (!admitted) admitted = co_await gate_.appeal(attempt, connection, std::move(admitted), judgement);
  OrRefusal<Quota::Slot> slot = admitted ? nullptr : OrRefusal<Quota::Slot>(failure_of(admitted));
  if (admitted && attempt.is_terminated()) slot = take_slot(attempt);

  Opened origin = slot ? nullptr : Opened(failure_of(slot));
  if (slot && !*slot) origin = co_await dial(attempt, connection.stream());
  if (!origin) {
    const Disposition disposition =
        co_await responder_.refuse(attempt.record, std::move(origin.error()), request, connection);
    if (disposition == Disposition::close) co_await connection.stream().close_gently(limits_);
    co_return std::nullopt;
  }
  std::unique_ptr<Stream> stream = connection.release_stream();
  stream->write(established);
  attempt.record.status = 200;
  // `srt-launch --relay` names itself, since ssh may use it for any port.
  const bool may_be_ssh = target->port == ssh::port || request.has_item("user-agent", "srt-launch");
  if (*slot) co_return co_await intercept(attempt, std::move(stream), std::move(*slot), may_be_ssh);
  OrRefusal<Tunnel> tunnel = co_await open_opaque(attempt, stream, std::move(*origin));
  if (!tunnel) co_return std::nullopt;
  co_return std::move(*tunnel);
}

// The client has had its 200, so no status can follow. Only SSH can still be told of a refusal.
TunnelServer::Negotiation TunnelServer::intercept(Attempt& attempt, std::unique_ptr<Stream> stream, Quota::Slot slot,
                                                  bool may_be_ssh) {
  Timer deadline(loop_, attempt.policy->settings().tls_terminate->handshake_timeout);
  const Sniffed sniffed = co_await sniff_for_tls(*stream, deadline);
  if (sniffed == Sniffed::tls)
    co_return co_await serve_tls(attempt, std::move(stream), nullptr, deadline, std::move(slot));
  if (sniffed == Sniffed::undecided) {
    attempt.record.admit();
    if (deadline.expired()) attempt.record.finish({Cause::idle});
    co_return std::nullopt;
  }
  slot.reset();
  if (attempt.must_be_read()) co_return co_await serve_by_first_bytes(attempt, std::move(stream));
  OrRefusal<Tunnel> tunnel = co_await settle_and_open_opaque(attempt, stream, nullptr);
  if (tunnel) co_return std::move(*tunnel);
  attempt.record.finish(tunnel.error());
  deadline.start(wait_for_banner);
  std::string start;
  if (may_be_ssh) start = co_await stream->peek(ssh::start_of_banner.size(), deadline);
  const std::string last = start == ssh::start_of_banner ? ssh::refusal(tunnel.error().reason) : "";
  co_await say_last(*stream, last);
  co_return std::nullopt;
}

// The address check may still refuse, and the client may leave.
Task<Opened> TunnelServer::dial(Attempt& attempt, Stream& client) {
  return race(loop_, departure_of<Opened>(client.socket()), connector_.open_tunnel(attempt.order()));
}

Task<OrRefusal<Tunnel>> TunnelServer::settle_and_open_opaque(Attempt& attempt, std::unique_ptr<Stream>& client,
                                                             std::unique_ptr<Stream> origin) {
  const auto judgement = [&] { return gate_.judge_as_opaque(attempt); };
  OrRefusal<> allowed = co_await gate_.settle(attempt, client->socket(), judgement);
  if (!allowed) co_return failure_of(allowed);
  co_return co_await open_opaque(attempt, client, std::move(origin));
}

Task<OrRefusal<Tunnel>> TunnelServer::open_opaque(Attempt& attempt, std::unique_ptr<Stream>& client,
                                                  std::unique_ptr<Stream> origin) {
  Opened opened = std::move(origin);
  if (*opened == nullptr) opened = co_await dial(attempt, *client);
  if (!opened) co_return failure_of(opened);
  if (auto let = gate_.let_through(attempt, Sight::nothing, (*opened)->socket().dialled); !let)
    co_return failure_of(let);
  Tunnel tunnel{std::move(client), std::move(*opened)};
  if (judges_server_names(*attempt.policy, attempt.destination()) || attempt.vaults() != std::array<Vault*, 2>{}) {
    tunnel.screen = std::make_unique<ServerNameScreen>(
        [this, &attempt](auto name) { return gate_.judge_server_name(attempt, name).has_value(); });
  }
  if (attempt.must_be_read()) {
    OrRefusal<BodyFilter> hider = co_await hider_for(attempt, loop_);
    tunnel.filter = std::make_unique<OpaqueFilter>(std::move(hider));
  }
  co_return tunnel;
}

}  // namespace srt
