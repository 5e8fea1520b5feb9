#include "proxy/ingress/socks_session.hpp"

#include "proxy/exchange/attempt.hpp"
#include "proxy/ingress/session.hpp"
#include "proxy/ingress/socks5.hpp"
#include "proxy/ingress/ssh_refusal.hpp"
#include "proxy/ingress/transparent.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

using socks5::Reply;

// SOCKS has no room for a reason, but SSH has. A failure stays one, lest a closed port seem open.
std::string answer_to(const socks5::Request& request, const Refusal& refusal, Reply reply) {
  if (request.port != ssh::port || is_failure(refusal.cause)) return socks5::encode(reply);
  return socks5::encode(Reply::succeeded) + ssh::refusal(refusal.reason);
}

// Any other refusal waits for the request, which can be given a reply that says so.
bool accepts_login(Client& client, const Login& login) {
  const OrRefusal<> admitted = client.admit(login);
  if (admitted || admitted.error().cause != Cause::login_required) return true;
  Attempt(client, Protocol::socks).record(admitted.error());
  return false;
}

Task<std::optional<socks5::Request>> read_request(Client& client, Stream& stream, Timer& deadline) {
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
    if (auto* request = std::get_if<socks5::Request>(&step)) {
      const OrRefusal<> admitted = client.admit(std::move(login));
      if (admitted) co_return std::move(*request);
      Attempt(client, Protocol::socks).record(admitted.error());
      stream.write(answer_to(*request, admitted.error(), client.workload() ? Reply::failure : Reply::not_allowed));
      break;
    }
    if (const auto* given = std::get_if<socks5::Credentials>(&step)) {
      login = make_login(given->user, given->password);
      const bool accepted = accepts_login(client, *login);
      stream.write(socks5::login_answer(accepted));
      if (!accepted) break;
    }
    if (const auto* send = std::get_if<socks5::Send>(&step)) {
      stream.write(send->bytes);
      if (send->then_close) break;
    }
  }
  co_return std::nullopt;
}

Reply reply_for(Cause cause) {
  if (cause == Cause::opaque_tunnel) return Reply::failure;
  return is_failure(cause) ? Reply::unreachable : Reply::not_allowed;
}

OrRefusal<> aim_at(Attempt& attempt, const socks5::Request& request) {
  attempt.aim(request.host, request.port);
  if (auto allowed = attempt.judge_opacity(); !allowed) return allowed;
  return request.port == 0 ? refuse(Cause::bad_request, "port 0") : OrRefusal<>();
}

}  // namespace

Task<std::optional<Tunnel>> serve_socks(Client& client, std::unique_ptr<Stream> stream, Timer& deadline) {
  const std::optional<socks5::Request> request = co_await read_request(client, *stream, deadline);
  if (!request) {
    if (!deadline.expired()) co_await dismiss(client, *stream);
    co_return std::nullopt;
  }
  Attempt attempt(client, Protocol::socks);
  OrRefusal<> admitted = aim_at(attempt, *request);
  if (admitted) admitted = co_await attempt.settle(stream->socket(), Sight::nothing);
  if (admitted && attempt.must_be_read()) {
    stream->write(socks5::encode(Reply::succeeded));
    co_return co_await serve_by_opening(attempt, std::move(stream));
  }
  Opened origin = admitted ? Opened() : failure_of(admitted);
  if (admitted) origin = co_await attempt.open_tunnel(*stream);
  if (origin) {
    stream->write(socks5::encode(Reply::succeeded));
    co_return opaque_tunnel(attempt, std::move(stream), std::move(*origin));
  }
  attempt.record(origin.error());
  stream->write(answer_to(*request, origin.error(), reply_for(origin.error().cause)));
  co_await stream->close_gently(client.services.limits);
  co_return std::nullopt;
}

}  // namespace srt
