#include "proxy/ingress/transparent.hpp"

#include "proxy/ingress/http_session.hpp"
#include "proxy/ingress/opening.hpp"
#include "proxy/ingress/other_tls.hpp"
#include "proxy/ingress/tell_why.hpp"
#include "proxy/ingress/termination.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

// How long a client may be silent before we dial, to see whether it is the server that speaks first.
constexpr Duration clients_head_start = 20ms;
// How long what may be the start of a request is held back from a tunnel. No rule is at stake, or there could be none.
constexpr Duration wait_for_request_line = 250ms;

// One connection, until it is clear what it carries.
class Interception {
 public:
  Interception(Attempt& attempt, std::unique_ptr<Stream> stream)
      : services_(attempt.client().services),
        attempt_(attempt),
        stream_(std::move(stream)),
        reader_(services_.max_request_head()),
        deadline_(services_.loop) {}

  Task<std::optional<Tunnel>> serve() {
    const OrRefusal<> ready = co_await learn_opening();
    stream_->unread(reader_.bytes_fed());
    if (!ready) co_return co_await turn_away(ready.error());

    if (opening_ == Opening::http) co_return co_await serve_plain();
    if (opening_ == Opening::tls && attempt_.policy()->terminates(attempt_.destination())) {
      co_return co_await serve_tls();
    }
    co_return co_await serve_opaque();
  }

 private:
  Task<OrRefusal<>> learn_opening() {
    deadline_.start(clients_head_start);
    while (!decided() && !deadline_.expired()) co_await any_of(stream_->changed(), deadline_);
    if (decided()) co_return OrRefusal<>();
    if (attempt_.judge_as_opaque()) co_return co_await hear_either_side();

    deadline_.start(services_.limits.head);
    while (!decided() && !deadline_.expired()) co_await any_of(stream_->changed(), deadline_);
    co_return OrRefusal<>();
  }

  Task<OrRefusal<>> hear_either_side() {
    Opened origin = co_await attempt_.open_tunnel(*stream_);
    if (!origin) co_return failure_of(origin);
    origin_ = std::move(*origin);
    deadline_.start(attempt_.workload().limits().idle_tunnel);
    for (bool begun = false; !decided() && !origin_has_spoken() && !deadline_.expired();) {
      if (!reader_.bytes_fed().empty() && !std::exchange(begun, true)) deadline_.start(wait_for_request_line);
      co_await any_of(stream_->changed(), origin_->changed(), deadline_);
    }
    co_return OrRefusal<>();
  }

  bool decided() {
    while (opening_ == Opening::undecided) {
      const auto [status, bytes] = stream_->read();
      if (status == Stream::Status::blocked) return false;
      opening_ = status == Stream::Status::data ? reader_.feed(bytes) : Opening::other;
    }
    return true;
  }

  bool origin_has_spoken() {
    const auto [status, bytes] = origin_->read();
    origin_->unread(bytes);
    return status != Stream::Status::blocked;
  }

  Task<std::optional<Tunnel>> serve_plain() {
    origin_.reset();
    attempt_.begin_errand(nullptr, Sight::requests);
    const Enclosure enclosure{attempt_.destination(), /*secure=*/false};
    deadline_.start(services_.limits.head);
    co_return co_await serve_http(attempt_.client(), std::move(stream_), deadline_, &enclosure);
  }

  Task<std::optional<Tunnel>> serve_tls() {
    deadline_.start(attempt_.policy()->settings().tls_terminate->handshake_timeout);
    const std::optional<std::string> other = co_await peek_other_protocol(*stream_, deadline_);
    if (other) co_return co_await serve_other_tls(attempt_, *other, std::move(stream_), std::move(origin_));
    origin_.reset();
    OrRefusal<Quota::Slot> slot = take_tunnel_slot(attempt_);
    if (!slot) co_return co_await turn_away(slot.error());
    co_return co_await serve_terminated(attempt_, std::move(stream_), deadline_, std::move(*slot));
  }

  Task<std::optional<Tunnel>> serve_opaque() {
    const OrRefusal<> allowed = co_await attempt_.settle_as_opaque(stream_->socket());
    if (!allowed) co_return co_await turn_away(allowed.error());
    Opened origin = std::move(origin_);
    if (*origin == nullptr) origin = co_await attempt_.open_tunnel(*stream_);
    if (!origin) co_return co_await turn_away(origin.error());
    co_return opaque_tunnel(attempt_, std::move(stream_), std::move(*origin));
  }

  Task<std::optional<Tunnel>> turn_away(Refusal refusal) {
    origin_.reset();
    co_await tell_why(attempt_, std::move(refusal), std::move(stream_));
    co_return std::nullopt;
  }

  Services& services_;
  Attempt& attempt_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Stream> origin_;  // If it has been dialled to hear whether it speaks first.
  OpeningReader reader_;
  Opening opening_ = Opening::undecided;
  Timer deadline_;
};

}  // namespace

Task<std::optional<Tunnel>> serve_by_opening(Attempt& attempt, std::unique_ptr<Stream> stream) {
  Interception interception(attempt, std::move(stream));
  co_return co_await interception.serve();
}

Task<std::optional<Tunnel>> serve_transparent(Client& client, std::unique_ptr<Stream> stream, std::string host,
                                              std::uint16_t port) {
  Attempt attempt(client, Protocol::transparent);
  attempt.aim(host, port);
  const OrRefusal<> admitted = co_await attempt.settle(stream->socket(), Sight::requests);
  if (admitted) co_return co_await serve_by_opening(attempt, std::move(stream));
  co_await tell_why(attempt, admitted.error(), std::move(stream));
  co_return std::nullopt;
}

}  // namespace srt
