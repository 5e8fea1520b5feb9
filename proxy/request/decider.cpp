
#include "proxy/protocol/http/connection.hpp"
#include "proxy/protocol/http/message.hpp"
#include "proxy/request/phases.hpp"

namespace srt {
namespace {

using NoInput = http::Channel::NoInput;

// Long enough for a reset to come back from a nearby client.
constexpr Duration wait_for_reset = 50ms;

decider::Asker asker_of(const Request& request) {
  const Workload& workload = *request.attempt.workload;
  const std::optional<Endpoint>& address = request.attempt.client().address;
  return {workload.account().name, workload.parts().labels, workload.account().subject, address ? address->text() : "",
          request.target.secure ? "https" : "http"};
}

OrRefusal<decider::Question> question_about(const Request& request) {
  const http::Head& head = request.head;
  const bool named = request.tunnel != nullptr && request.tunnel->server_name;
  const bool sized = head.framing != http::Framing::chunked;
  return decider::Question::about({
      .method = head.method,
      .destination = request.destination(),
      .server_name = named ? *request.tunnel->server_name : std::string_view(),
      .target = request.target.path,
      .fields = head.fields,
      .body_size = sized ? std::optional(head.content_length.value_or(0)) : std::nullopt,
      .asker = request.attempt.decider->wants_identity ? std::optional(asker_of(request)) : std::nullopt,
  });
}

// Reads until the body ends, or is longer than `max`, or the decider has no more use for it.
Task<OrRefusal<>> read_body(Request& request, std::size_t max, Consultation& consultation, Loop& loop, Duration stall) {
  const std::string& method = request.head.method;
  const bool bodyless = method == "GET" || method == "HEAD" || method == "OPTIONS";
  std::string& body = request.body_read_early;
  Timer stalled(loop, stall);
  request.invite_body();

  while (!request.channel->message_complete() && body.size() <= max && !consultation.has_verdict()) {
    const auto piece = request.channel->read_body();
    if (bodyless && (request.head.framing == http::Framing::length || (piece && !piece->empty()))) {
      co_return refuse(Cause::bodyless_method_body, method + " may not have a body here");
    }
    if (piece) {
      if (auto room = request.reserve(piece->size()); !room) co_return room;
      body += *piece;
      stalled.start(stall);
    } else if (piece.error() == NoInput::blocked && !stalled.expired()) {
      co_await any_of(request.channel->changed(), consultation.verdict_arrived(), stalled);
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

std::unexpected<Refusal> left_too_soon() { return refuse(Cause::client_left, "the client left before the verdict"); }

}  // namespace

Task<OrRefusal<>> consult_decider(Request& request, Loop& loop, Duration stall) {
  const Timing timing(request.facts.decider);
  if (auto spelt = http::check_spelling(request.head.method); !spelt) co_return failure_of(spelt);
  auto question = question_about(request);
  if (!question) co_return failure_of(question);
  Consultation consultation(*request.attempt.decider->link, loop, std::move(*question));
  http::Channel& client = *request.channel;

  std::optional<decider::Verdict> verdict = co_await consultation.next_verdict(client);
  if (const auto* wanted = verdict ? std::get_if<decider::NeedBody>(&*verdict) : nullptr) {
    OrRefusal<> read = co_await read_body(request, wanted->max, consultation, loop, stall);
    if (!read) co_return failure_of(read);
    const std::string& body = request.body_read_early;
    if (!consultation.has_verdict()) consultation.show_body(body.substr(0, wanted->max), body.size() > wanted->max);
    verdict = co_await consultation.next_verdict(client);
  }
  OrRefusal<decider::Allow> outcome = verdict ? outcome_of(std::move(*verdict)) : left_too_soon();
  if (!outcome) co_return failure_of(outcome);
  request.verdict = std::move(*outcome);
  http::Connection* connection = client.connection();
  bool left = !client.can_send();
  if (connection != nullptr && connection->socket().peer_finished()) left = co_await has_left(loop, *connection);
  co_return left ? left_too_soon() : OrRefusal<>();
}

}  // namespace srt
