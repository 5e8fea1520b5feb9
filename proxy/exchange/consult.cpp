#include "proxy/exchange/consult.hpp"

#include "proxy/decider/decider_link.hpp"
#include "proxy/exchange/request_checks.hpp"

namespace srt {
namespace {

using Lack = http::Channel::Lack;

// Long enough for a reset to come back from a nearby client.
constexpr Duration wait_for_reset = 50ms;

OrRefusal<decider::Question> question_about(const Request& request, const Destination& destination,
                                            std::string_view path) {
  const http::Head& head = request.head;
  const bool named = request.enclosure != nullptr && request.enclosure->server_name;
  const bool sized = head.framing != http::Framing::chunked;
  return decider::Question::about({
      .method = head.method,
      .destination = destination,
      .server_name = named ? *request.enclosure->server_name : std::string_view(),
      .target = path,
      .fields = head.fields,
      .body_size = sized ? std::optional(head.content_length.value_or(0)) : std::nullopt,
  });
}

// Reads until the body ends, or is longer than `max`, or the decider has no more use for it.
Task<OrRefusal<>> read_body(Client& owner, Request& request, std::size_t max, Consultation& consultation) {
  Services& services = owner.services;
  const std::string& method = request.head.method;
  const bool bodyless = method == "GET" || method == "HEAD" || method == "OPTIONS";
  std::string& body = request.body_read_early;
  Timer stalled(services.loop, services.limits.stall);
  request.invite_body();

  while (!request.client.message_complete() && body.size() <= max && !consultation.has_verdict()) {
    const auto piece = request.client.read_body();
    if (bodyless && (request.head.framing == http::Framing::length || (piece && !piece->empty()))) {
      co_return refuse(Cause::bodyless_method_body, method + " may not have a body here");
    }
    if (piece) {
      if (auto room = request.reserve(owner.buffer_budget(), piece->size()); !room) co_return room;
      body += *piece;
      stalled.start(services.limits.stall);
    } else if (piece.error() == Lack::blocked && !stalled.expired()) {
      co_await any_of(request.client.changed(), consultation.verdict_arrived(), stalled);
    } else {
      co_return refuse(Cause::unparsable, "the body is malformed or incomplete");
    }
  }
  co_return OrRefusal<>();
}

OrRefusal<decider::Allow> outcome_of(decider::Verdict verdict) {
  if (auto* allow = std::get_if<decider::Allow>(&verdict)) return std::move(*allow);
  if (const auto* deny = std::get_if<decider::Deny>(&verdict)) {
    const std::string reason = deny->reason.empty() ? "the decider denied this request" : deny->reason;
    return std::unexpected(Refusal{Cause::decider, reason, "decider", deny->status});
  }
  return refuse(Cause::decider_unavailable, "there is no verdict from the decider");
}

Task<bool> has_left(Loop& loop, http::Connection& client) {
  Socket& socket = client.socket();
  client.send_start_of_response();
  Timer timer(loop, wait_for_reset);
  while (socket.can_send() && !timer.expired()) co_await any_of(socket.changed(), timer);
  co_return !socket.can_send();
}

}  // namespace

Task<OrRefusal<decider::Allow>> consult(Client& owner, Request& request, const Destination& destination,
                                        std::string_view path) {
  Services& services = owner.services;
  if (auto spelt = check_spelling(request.head.method); !spelt) co_return failure_of(spelt);
  auto question = question_about(request, destination, path);
  if (!question) co_return failure_of(question);
  Consultation consultation(*services.decider, services.loop, std::move(*question));

  decider::Verdict verdict = co_await consultation.next_verdict();
  if (const auto* wanted = std::get_if<decider::NeedBody>(&verdict)) {
    OrRefusal<> read = co_await read_body(owner, request, wanted->max, consultation);
    if (!read) co_return failure_of(read);
    const std::string& body = request.body_read_early;
    if (!consultation.has_verdict()) consultation.show_body(body.substr(0, wanted->max), body.size() > wanted->max);
    verdict = co_await consultation.next_verdict();
  }
  OrRefusal<decider::Allow> outcome = outcome_of(std::move(verdict));
  http::Connection* connection = request.client.connection();
  bool left = !request.client.can_send();
  if (outcome && connection != nullptr && connection->socket().peer_finished()) {
    left = co_await has_left(services.loop, *connection);
  }
  if (outcome && left) co_return refuse(Cause::client_left, "the client left before the verdict");
  co_return outcome;
}

}  // namespace srt
