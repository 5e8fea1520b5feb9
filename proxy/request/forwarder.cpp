#include "proxy/request/forwarder.hpp"

#include "proxy/protocol/http/message.hpp"
#include "proxy/request/origin_sessions.hpp"
#include "proxy/upstream/origin_pool.hpp"

namespace srt {
namespace {

constexpr int max_times_declined = 8;

bool can_repeat(const Request& request) {
  return request.dialect.repeats_requests && request.head.framing == http::Framing::no_body &&
         http::is_idempotent(request.head.method);
}

// A plain request that goes through another proxy is written as our own clients write theirs.
OrRefusal<> address_to_proxy(Request& request) {
  if (request.target.secure || request.attempt.is_direct) return {};
  http::Head& head = request.head;
  head.target = "http://" + head.fields.front().value + head.target;
  const ParentProxy* parent = request.attempt.route().parent;
  if (parent == nullptr || parent->authorization.empty()) return {};
  if (head.method == "TRACE") return refuse(Cause::method_refused, "TRACE would show the parent proxy's login");
  head.fields.push_back({"Proxy-Authorization", parent->authorization});
  return {};
}

}  // namespace

struct Forwarder::Link {
  [[nodiscard]] http::Channel* channel() const {
    return stream ? static_cast<http::Channel*>(stream.get()) : connection.get();
  }

  void hang_up() {
    connection.reset();
    stream.reset();
    place.reset();
  }

  // A request that provably never arrived has not been sent yet, whatever its method.
  Task<bool> was_never_delivered() const {
    if (!connection || !acknowledged) co_return false;
    const bool undelivered = co_await closed_before_delivery(connection->stream(), *acknowledged);
    co_return sent.is_whole() && undelivered;
  }

  // A reset says that the origin closed with the request unread, but proves nothing. A client that reuses connections
  // would have met the same without us, and has its own rule for it.
  [[nodiscard]] OrRefusal<Disposition> give_up(Request& request, Refusal failure) const {
    const http::Connection* client = request.channel->connection();
    const bool was_reset = connection && !connection->can_send();
    if (!was_reset || client == nullptr || !client->between_responses()) return std::unexpected(std::move(failure));
    request.attempt.record.finish(failure);
    return Disposition::close;
  }

  OriginPool::Key key;
  OriginSessions* sessions;
  Quota::Slot place;  // Of a stream that needs a connection of its own.
  std::unique_ptr<http::Connection> connection;
  std::unique_ptr<http2::Substream> stream;
  SentBody sent;
  Duration idle_for{};  // These two as the connection came from the pool.
  std::optional<std::uint64_t> acknowledged;
  bool reused = false;
  bool repeating = false;  // A reused connection has failed, so none is taken from the pool.
};

Task<OrRefusal<Disposition>> Forwarder::forward(Request& request) {
  Attempt& attempt = request.attempt;
  request.add_connection_fields();
  if (auto addressed = address_to_proxy(request); !addressed) co_return failure_of(addressed);
  OriginSessions* sessions = request.tunnel != nullptr ? request.tunnel->origin_sessions : nullptr;
  Link link{{.policy = attempt.policy,
             .account = attempt.workload->account().id,
             .decider = attempt.decider,
             .destination = attempt.destination(),
             .secure = request.target.secure,
             .offered_http2 = sessions != nullptr,
             .sandbox = attempt.client().sandbox},
            sessions};
  if (sessions == nullptr) take_idle(request, link);

  for (int declined = 0; true; link.hang_up()) {
    OrRefusal<> ready;
    if (sessions != nullptr) ready = co_await share(request, link);
    if (ready && link.channel() == nullptr) ready = co_await dial(request, link);
    if (!ready) co_return failure_of(ready);
    if (link.reused) attempt.record.count_reuse();
    if (auto let = gate_.let_through(attempt, Sight::requests, link.channel()->socket().dialled); !let)
      co_return failure_of(let);
    if (attempt.client().why_cut()) co_return Disposition::drop;

    Exchange exchange(request, *link.channel(), link.sent, responder_, loop_, limits_);
    OrRefusal<Disposition> outcome = co_await exchange.run();
    const bool found_dead =
        !outcome && outcome.error().cause == Cause::bad_response && link.reused && exchange.origin_was_silent();
    if (found_dead && link.connection) pool_.note_closing(link.key, link.idle_for);
    give_back(request, link, exchange);
    if (outcome == Disposition::tunnel) request.upgraded_origin = link.connection->release_stream();
    if (outcome) co_return outcome;

    if (link.stream && link.stream->was_declined()) {
      if (link.sent.is_whole() && ++declined < max_times_declined) continue;
      attempt.record.finish({Cause::bad_response, "the origin declined the stream"});
      co_return Disposition::decline;
    }
    // The origin may have closed an idle connection just as we took it.
    if (!found_dead || link.repeating) co_return outcome;
    link.repeating = can_repeat(request);
    if (!link.repeating) link.repeating = co_await link.was_never_delivered();
    if (!link.repeating) co_return link.give_up(request, std::move(outcome.error()));
  }
}

void Forwarder::give_back(Request& request, Link& link, const Exchange& exchange) {
  Client& client = request.attempt.client();
  if (exchange.origin_is_personal() || request.has_own_parent()) link.key.only_for_client = client.id;
  if (link.key.only_for_client != 0) client.has_own_origins = true;
  if (link.connection && exchange.origin_reusable()) pool_.put(link.key, std::move(link.connection));
}

void Forwarder::take_idle(Request& request, Link& link) {
  const Client& client = request.attempt.client();
  const auto risk = can_repeat(request) ? OriginPool::Risk::can_repeat : OriginPool::Risk::cannot_repeat;
  for (const std::uint64_t owner : {client.id, std::uint64_t{0}}) {
    if (owner != 0 && !client.has_own_origins) continue;
    link.key.only_for_client = owner;
    OriginPool::Taken taken = pool_.take(link.key, risk);
    link.connection = std::move(taken.connection);
    link.idle_for = taken.idle_for;
    link.acknowledged = taken.acknowledged;
    link.reused = link.connection != nullptr;
    if (link.reused) return;
  }
}

// Finds a stream or an idle connection. Failing that, it takes the place that a new connection needs.
Task<OrRefusal<>> Forwarder::share(Request& request, Link& link) {
  link.stream = co_await link.sessions->take_stream(request.attempt.policy, *request.channel);
  if (!request.channel->can_send()) co_return refuse(Cause::client_left, "the client left");
  link.reused = link.stream != nullptr;
  if (link.stream) co_return OrRefusal<>();
  link.place = link.sessions->take_place();
  if (!link.place) co_return refuse(Cause::connection_limit, "too many connections are open", "limits.connections");
  if (!link.repeating) take_idle(request, link);
  co_return OrRefusal<>();
}

Task<OrRefusal<>> Forwarder::dial(Request& request, Link& link) {
  Attempt& attempt = request.attempt;
  link.reused = false;
  const OriginSessions::Dialling dialling(link.sessions);
  const Connector::Order order = attempt.order();
  const tls::Versions versions = link.sessions != nullptr ? tls::Versions::http2_or_1 : tls::Versions::http1;
  Task<Opened> opening = request.target.secure ? connector_.open_secure(order, versions) : connector_.open_plain(order);
  Opened stream = co_await race(loop_, departure_of<Opened>(*request.channel), std::move(opening));
  if (link.sessions != nullptr && stream && (*stream)->agreed_on_http2()) {
    auto first = co_await link.sessions->adopt(attempt.policy, std::move(*stream), std::move(link.place));
    if (!first) co_return failure_of(first);
    link.stream = std::move(*first);
    co_return OrRefusal<>();
  }
  if (link.sessions != nullptr && request.channel->can_send()) link.sessions->expect_no_sharing();
  if (!stream) co_return failure_of(stream);
  link.connection =
      std::make_unique<http::Connection>(std::move(*stream), http::Parser::Kind::response, http::max_response_head);
  co_return OrRefusal<>();
}

}  // namespace srt
