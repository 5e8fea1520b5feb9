#include "proxy/admin/admin_server.hpp"

#include <fcntl.h>

#include <algorithm>

#include "proxy/ingress/listener_handshake.hpp"
#include "proxy/os/sockets.hpp"
#include "proxy/protocol/http/serialise.hpp"

namespace srt {
namespace {

constexpr std::size_t max_admin_connections = 256;
constexpr std::size_t max_strangers = 64;  // Counted apart, so that they cannot keep an administrator out.
constexpr std::size_t max_admin_body = 16 * mib;
constexpr Duration time_for_a_handshake = 5s;
constexpr Duration time_for_a_request = 10s;
constexpr Duration time_between_requests = 5min;
constexpr Duration time_for_a_last_request = 500ms;

Task<OrRejection<std::string>> read_admin_body(http::Connection& connection, const http::Head& request) {
  const auto too_large = [] { return reject(413, fmt::format("the body may have at most {} bytes", max_admin_body)); };
  if (request.content_length > max_admin_body) co_return too_large();
  if (request.has_item("expect", "100-continue") && !connection.message_complete()) {
    connection.queue_head({.status = 100, .phrase = "Continue"});
    connection.flush();
  }
  std::string body;
  for (Timer deadline(connection.stream().loop(), time_for_a_request); !connection.message_complete();) {
    const auto piece = connection.read_body();
    if (!piece && (piece.error() != http::Channel::NoInput::blocked || deadline.expired()))
      co_return reject(400, "the body is malformed or incomplete");
    if (piece) body += *piece;
    if (body.size() > max_admin_body) co_return too_large();
    if (!piece) co_await any_of(connection.changed(), deadline);
  }
  co_return body;
}

void queue_answer(http::Connection& connection, const http::Head& request, int status, std::string_view body,
                  Fields fields) {
  http::Head head = http::text_response(status, body.size() + 1);
  head.fields = std::move(fields);
  if (body.empty()) head = {.status = status, .phrase = head.phrase, .fields = head.fields};
  if (!body.empty()) head.fields.push_back({"Content-Type", "application/json"});
  connection.queue_head(head);
  if (body.empty() || request.method == "HEAD") return;
  connection.queue_body(body);
  connection.queue_body("\n");
}

}  // namespace

void AdminServer::accept() {
  if (!std::exchange(is_paused_, false) && !acceptors_.empty()) return;
  acceptors_.clear();
  for (const auto& [socket, number] : listeners_) {
    acceptors_.emplace_back(
        loop_, Fd(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)), metrics_,
        [this, number](Accepted& connection) { return take(connection, number); }, Acceptor::Options());
  }
}

Task<> AdminServer::pause() {
  is_paused_ = true;
  paused_.notify();
  co_await stop_all(acceptors_);
  while (!connections_.empty()) co_await next(connections_.one_finished());
}

void AdminServer::close_listeners() {
  acceptors_.clear();
  listeners_.clear();
}

bool AdminServer::take(Accepted& connection, ListenerNumber number) {
  Administrator client{number};
  if (number) client.rules = std::make_shared<ListenerRules>(fleet_.configuration()->listener(*number));
  if (const auto user = number ? 0 : unconfined_user_at(connection.socket.get()); !user) client.refusal = user.error();
  Quota::Slot slot = number           ? handshakes_.take(max_strangers)
                     : client.refusal ? refusals_.take(max_strangers)
                                      : open_.take(max_admin_connections);
  if (!slot) return false;
  connections_.spawn(serve(connection.take_stream(loop_), connection.peer, std::move(client), std::move(slot)));
  return true;
}

Task<> AdminServer::serve(std::unique_ptr<Stream> stream, std::optional<Endpoint> peer, Administrator client,
                          Quota::Slot slot) {
  if (client.rules) {
    Timer deadline(loop_, time_for_a_handshake);
    auto shaken = co_await shake_hands(*client.rules, peer, std::move(stream), deadline);
    if (!shaken) co_return log_.debug("deny admin API ({})", shaken.error().message);
    stream = std::move(shaken->stream);
    client.names = std::move(shaken->client_names);
    if (authorise(client)) slot = open_.take(max_admin_connections);
    if (!slot) co_return;
  }
  http::Connection connection(std::move(stream), http::Parser::Kind::request, 16 * kib);
  for (bool goes_on = true; goes_on;) {
    Task<std::optional<http::Head>> waiting = await_request(connection);
    const Duration patience = authorise(client) ? time_between_requests : 1s;
    const std::optional<http::Head> request =
        co_await race(loop_, std::move(waiting), after<std::optional<http::Head>>(loop_, patience, std::nullopt));
    if (!request) break;
    const OrRejection<Answer> outcome = co_await answer(client, *request, connection);
    goes_on =
        request->keep_alive && !request->is_1_0 && connection.message_complete() && !is_paused_ && authorise(client);
    Fields fields;
    if (!goes_on) fields.push_back({"Connection", "close"});
    const bool is_wrong_method = !outcome && outcome.error().status == 405;
    if (is_wrong_method) fields.push_back({"Allow", outcome.error().message});
    const std::string error =
        outcome ? ""
                : json::to_text(json::Object{
                      {"error", (is_wrong_method ? "the methods here are " : "") + outcome.error().message}});
    queue_answer(connection, *request, outcome ? outcome->status : outcome.error().status,
                 outcome ? outcome->body : error, std::move(fields));
    const bool sent = co_await connection.drain(time_for_a_request);
    if (!sent) co_return;
    if (connection.has_unread())
      co_await sleep_for(loop_, 0ms);  // Traffic gets a turn between requests that came together.
  }
  const Limits limits;
  co_await race(loop_, connection.stream().close_gently(limits), sleep_for(loop_, time_for_a_last_request));
}

// One that is malformed has no method.
Task<std::optional<http::Head>> AdminServer::await_request(http::Connection& connection) {
  using NoInput = http::Channel::NoInput;
  connection.expect_message(/*bodyless=*/false);
  Timer last_chance(loop_);
  for (bool is_last = false; true;) {
    auto head = connection.read_head();
    if (head) co_return std::move(*head);
    if (head.error() == NoInput::malformed) co_return http::Head{.keep_alive = false};
    if (head.error() != NoInput::blocked || last_chance.expired()) co_return std::nullopt;
    if (is_paused_ && !std::exchange(is_last, true)) last_chance.start(time_for_a_last_request);
    co_await any_of(connection.changed(), paused_, last_chance);
  }
}

OrRejection<> AdminServer::authorise(const Administrator& client) const {
  if (client.refusal) return reject(403, client.refusal->message);
  if (!client.listener) return {};
  const ListenerRules& now = fleet_.configuration()->listener(*client.listener);
  const bool is_named = std::ranges::find_first_of(client.names, now.administrators) != client.names.end();
  if (is_named && now.tls->accepts_all_of(*client.rules->tls)) return {};
  return reject(403, "this needs a client certificate with one of the names in admin.clientNames");
}

Task<OrRejection<AdminServer::Answer>> AdminServer::answer(const Administrator& client, const http::Head& request,
                                                           http::Connection& connection) {
  if (auto allowed = authorise(client); !allowed) co_return failure_of(allowed);
  if (request.method.empty()) co_return reject(400, std::string(connection.error().what));
  auto call = AdminCall::parse(request.method, request.target);
  OrRejection<std::string> body = co_await read_admin_body(connection, request);
  if (!call) co_return failure_of(call);
  if (!body) co_return failure_of(body);
  co_return co_await carry_out(std::move(*call), std::move(*body));
}

Task<OrRejection<AdminServer::Answer>> AdminServer::carry_out(AdminCall call, std::string body) {
  using enum AdminCall::Kind;
  if (call.kind == list) co_return Answer{200, describe_page(fleet_.configuration()->directory(), call)};
  if (call.kind == get) {
    const Directory::Entry entry = fleet_.configuration()->directory().find(call.name);
    if (entry && entry->is_from_api()) co_return Answer{200, describe(*entry)};
    co_return reject(404, entry ? "that workload is in the settings file" : "there is no such workload");
  }
  if (call.kind == remove) {
    OrRejection<> removed = co_await fleet_.remove(call.name);
    if (!removed) co_return failure_of(removed);
    log_.debug("deleted workload {}", call.name);
    co_return Answer{204};
  }
  OrRejection<Fleet::Added> added = co_await fleet_.put(call.name, std::move(body));
  if (!added) co_return failure_of(added);
  log_.debug("put workload {}", call.name);
  std::string text = describe(*added->change.after);
  if (!added->warnings.empty())
    text.insert(text.size() - 1,
                R"(,"warnings":)" + json::to_text(json::Array(added->warnings.begin(), added->warnings.end())));
  co_return Answer{added->change.before ? 200 : 201, std::move(text)};
}

}  // namespace srt
