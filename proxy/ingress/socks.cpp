// SOCKS5 clients.
#include "proxy/ingress/tunnel_server.hpp"
#include "proxy/protocol/ssh_refusal.hpp"

namespace srt {
namespace {

using socks5::Reply;

// SOCKS has no room for a reason, but SSH has. A failure stays one, lest a closed port seem open.
std::string socks_answer(std::uint16_t port, const Refusal& refusal, Reply reply) {
  if (port != ssh::port || is_failure(refusal.cause)) return socks5::encode(reply);
  return socks5::encode(Reply::succeeded) + ssh::refusal(refusal.reason);
}

Reply reply_for(Cause cause) {
  if (cause == Cause::opaque_tunnel) return Reply::failure;
  return is_failure(cause) ? Reply::unreachable : Reply::not_allowed;
}

// Any other refusal than that of a login waits for the request, which can be given a reply that says so.
OrRefusal<> take_socks_step(const socks5::Step& step, Client& client, Stream& stream, std::optional<Login>& login) {
  if (const auto* given = std::get_if<socks5::Credentials>(&step)) {
    login = make_login(given->user, given->password);
    const OrRefusal<> admitted = client.admit(login, stream.loop().now());
    const bool accepted = admitted || admitted.error().cause != Cause::login_required;
    stream.write(socks5::login_answer(accepted));
    if (!accepted) return admitted;
  } else if (const auto* send = std::get_if<socks5::Send>(&step)) {
    stream.write(send->bytes);
    if (send->then_close) return refuse(Cause::unparsable, "the SOCKS handshake is malformed or asks for what we lack");
  } else if (const auto* request = std::get_if<socks5::Request>(&step)) {
    const OrRefusal<> admitted = client.admit(std::move(login), stream.loop().now());
    if (!admitted)
      stream.write(
          socks_answer(request->port, admitted.error(), client.workload() ? Reply::failure : Reply::not_allowed));
    return admitted;
  }
  return {};
}

}  // namespace

Task<std::optional<socks5::Request>> read_socks_request(Client& client, Recorder& recorder, Stream& stream,
                                                        Timer& deadline) {
  socks5::Handshake handshake(client.heeds_login());
  std::optional<Login> login;
  while (!deadline.expired()) {
    auto [status, bytes] = stream.read();
    if (status == Stream::Status::blocked) {
      co_await any_of(stream.changed(), deadline);
      continue;
    }
    if (status != Stream::Status::data) break;
    socks5::Step step = handshake.feed(bytes);
    stream.unread(bytes);
    auto* request = std::get_if<socks5::Request>(&step);
    if (const OrRefusal<> taken = take_socks_step(step, client, stream, login); !taken) {
      Record record(recorder, client, Protocol::socks);
      if (request != nullptr) record.aim(request->host, request->port);
      record.finish(taken.error());
      break;
    }
    if (request != nullptr) co_return std::move(*request);
  }
  co_return std::nullopt;
}

TunnelServer::Negotiation TunnelServer::serve_socks(Attempt& attempt, std::unique_ptr<Stream> stream) {
  OrRefusal<> admitted = gate_.judge_opacity(attempt);
  if (admitted && attempt.record.port() == 0) admitted = refuse(Cause::bad_request, "port 0");
  const auto judgement = [&] { return gate_.judge(attempt, Sight::nothing); };
  if (admitted) admitted = co_await gate_.settle(attempt, stream->socket(), judgement);
  if (admitted && attempt.must_be_read()) {
    stream->write(socks5::encode(Reply::succeeded));
    co_return co_await serve_by_first_bytes(attempt, std::move(stream));
  }
  OrRefusal<Tunnel> tunnel = admitted ? OrRefusal<Tunnel>() : failure_of(admitted);
  if (admitted) tunnel = co_await open_opaque(attempt, stream, nullptr);
  if (tunnel) {
    tunnel->client->write(socks5::encode(Reply::succeeded));
    co_return std::move(*tunnel);
  }
  attempt.record.finish(tunnel.error());
  co_await say_last(*stream, socks_answer(attempt.record.port(), tunnel.error(), reply_for(tunnel.error().cause)));
  co_return std::nullopt;
}

}  // namespace srt
