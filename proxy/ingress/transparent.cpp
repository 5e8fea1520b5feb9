// Connections that are served as TLS, plain requests or an opaque tunnel by what they carry.
#include "proxy/ingress/tunnel_server.hpp"

namespace srt {
namespace {

// How long a client may be silent before we dial, to see whether it is the server that speaks first.
constexpr Duration clients_head_start = 20ms;
// How long what may be the start of a request is held back from a tunnel. No rule is at stake, or there could be none.
constexpr Duration wait_for_request_line = 250ms;

// Reads what the client has sent, for as long as it is not clear what that is.
class FirstBytes {
 public:
  FirstBytes(Stream& stream, std::size_t max_line) : stream_(stream), sniffer_(max_line) {}

  bool decided() {
    while (sniffed_ == Sniffed::undecided) {
      const auto [status, bytes] = stream_.read();
      if (status == Stream::Status::blocked) return false;
      sniffed_ = status == Stream::Status::data ? sniffer_.feed(bytes) : Sniffed::other;
    }
    return true;
  }
  Task<> await(Duration patience) {
    for (Timer deadline(stream_.loop(), patience); !decided() && !deadline.expired();)
      co_await any_of(stream_.changed(), deadline);
  }
  [[nodiscard]] bool have_begun() const { return !sniffer_.bytes_fed().empty(); }
  Sniffed give_back() {
    stream_.unread(sniffer_.bytes_fed());
    return sniffed_;
  }

 private:
  Stream& stream_;
  Sniffer sniffer_;
  Sniffed sniffed_ = Sniffed::undecided;
};

bool has_spoken(Stream& origin) {
  const auto [status, bytes] = origin.read();
  origin.unread(bytes);
  return status != Stream::Status::blocked;
}

}  // namespace

TunnelServer::Negotiation TunnelServer::serve_transparent(Attempt& attempt, std::unique_ptr<Stream> stream) {
  const auto judgement = [&] { return gate_.judge(attempt, Sight::requests); };
  const OrRefusal<> admitted = co_await gate_.settle(attempt, stream->socket(), judgement);
  if (admitted) co_return co_await serve_by_first_bytes(attempt, std::move(stream));
  co_return co_await refuse_late(attempt, admitted.error(), std::move(stream));
}

TunnelServer::Negotiation TunnelServer::serve_by_first_bytes(Attempt& attempt, std::unique_ptr<Stream> stream) {
  std::unique_ptr<Stream> origin;
  const OrRefusal<Sniffed> sniffed = co_await sniff(attempt, *stream, origin);
  if (!sniffed) co_return co_await refuse_late(attempt, sniffed.error(), std::move(stream));
  if (*sniffed == Sniffed::http) {
    origin.reset();
    if (!gate_.let_through(attempt, Sight::requests, std::nullopt)) co_return std::nullopt;
    Tunnel plain{.client = std::move(stream), .reading = std::make_unique<TunnelReading>()};
    co_return plain;
  }
  if (*sniffed == Sniffed::tls && attempt.is_terminated()) {
    Timer deadline(loop_, attempt.policy->settings().tls_terminate->handshake_timeout);
    co_return co_await serve_tls(attempt, std::move(stream), std::move(origin), deadline, nullptr);
  }
  OrRefusal<Tunnel> tunnel = co_await settle_and_open_opaque(attempt, stream, std::move(origin));
  if (tunnel) co_return std::move(*tunnel);
  co_return co_await refuse_late(attempt, tunnel.error(), std::move(stream));
}

// Sets `origin` if it has been dialled, to hear whether it speaks first.
Task<OrRefusal<Sniffed>> TunnelServer::sniff(Attempt& attempt, Stream& stream, std::unique_ptr<Stream>& origin) {
  FirstBytes first(stream, attempt.client().dialect().max_head_under(limits_));
  co_await first.await(clients_head_start);
  if (first.decided()) co_return first.give_back();
  if (!gate_.judge_as_opaque(attempt)) {
    co_await first.await(limits_.head);
    co_return first.give_back();
  }
  Opened opened = co_await dial(attempt, stream);
  if (!opened) {
    first.give_back();
    co_return failure_of(opened);
  }
  origin = std::move(*opened);
  Timer deadline(loop_, attempt.workload->limits().idle_tunnel);
  for (bool begun = false; !first.decided() && !has_spoken(*origin) && !deadline.expired();) {
    if (first.have_begun() && !std::exchange(begun, true)) deadline.start(wait_for_request_line);
    co_await any_of(stream.changed(), origin->changed(), deadline);
  }
  co_return first.give_back();
}

}  // namespace srt
