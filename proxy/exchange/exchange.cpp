#include "proxy/exchange/exchange.hpp"

#include <array>

#include "proxy/exchange/refusal_answer.hpp"

namespace srt {

constexpr std::size_t max_response_head = 64 * kib;

Task<Sequel> turn_away(Attempt& attempt, const Refusal& refusal, const http::Head& request, http::Connection& client) {
  attempt.record(refusal);
  const bool is_connect = request.method == "CONNECT";
  Answer answer = answer_for(refusal, attempt.host(), /*in_phrase=*/is_connect);
  // After a request that was odd in itself, what follows it on the connection is not to be trusted.
  const bool in_step = client.message_complete() && !is_connect && answer.head.status != 400;
  const Sequel sequel = prepare_response(answer.head, request, in_step);
  client.queue_head(answer.head);
  if (request.method != "HEAD") client.queue_body(answer.body);
  const bool sent = co_await client.stream().drain(attempt.client().services.limits.stall);
  co_return sent ? sequel : Sequel::drop;
}

Task<Sequel> Exchange::run() {
  const Stopwatch stopwatch;
  OrRefusal<Sequel> outcome = co_await pass();
  if (!outcome) outcome = co_await turn_away(attempt_, outcome.error(), request_, connection_);
  stopwatch.report_to(services_.metrics.request_duration);
  co_return *outcome;
}

Task<OrRefusal<Sequel>> Exchange::pass() {
  auto target = check();
  if (!target) co_return failure_of(target);
  if (auto judged = attempt_.judge(target->host, target->port); !judged) co_return failure_of(judged);
  if (target->secure) co_return refuse(Cause::dial_failed, "an https:// URL must be asked for with CONNECT");
  edit(*target);
  co_return co_await forward();
}

OrRefusal<http::Target> Exchange::check() {
  spelt_target_ = std::move(request_.target);
  auto target = http::parse_absolute_form(spelt_target_);
  if (!target) return refuse(Cause::bad_request, "a request to a proxy needs an absolute http:// URL");

  const std::size_t hosts = request_.count("host");
  if (hosts > 1 || (hosts == 0 && !request_.is_1_0))
    return refuse(Cause::bad_request, "a request needs one Host field");

  bool understood = true;
  request_.for_each_item("expect", [&](std::string_view item) {
    understood = understood && equal_ignoring_case(item, "100-continue");
    owes_continue_ = !request_.is_1_0 && !connection_.message_complete();
  });
  if (!understood) return refuse(Cause::unknown_expectation, "the only expectation that can be met is 100-continue");
  return std::move(*target);
}

void Exchange::edit(http::Target& target) {
  http::remove_hop_by_hop(request_);
  std::erase_if(request_.fields, [](const Field& field) {
    return equal_ignoring_case(field.name, "host") || equal_ignoring_case(field.name, "expect");
  });
  request_.fields.insert(request_.fields.begin(), {"Host", attempt_.destination().authority(target.default_port())});
  request_.target = std::move(target.path);
}

Task<OrRefusal<Sequel>> Exchange::forward() {
  OriginPool::Key key{attempt_.policy(), attempt_.destination()};
  for (auto origin = take_idle_origin(key); true; origin.reset()) {
    const bool reused = origin != nullptr;
    if (!reused) {
      Dialer::Dialled socket = co_await attempt_.dial(connection_.stream());
      if (!socket) co_return failure_of(socket);
      origin = std::make_unique<http::Connection>(std::move(*socket), http::Parser::Kind::response, max_response_head);
    }
    attempt_.record_admission();
    if (std::exchange(owes_continue_, false)) connection_.stream().write("HTTP/1.1 100 Continue\r\n\r\n");

    Forwarder forwarder(services_, request_, connection_, *origin);
    OrRefusal<Sequel> outcome = co_await forwarder.run();
    if (forwarder.origin_is_personal()) key.only_for_client = attempt_.client().id;
    if (forwarder.origin_reusable()) services_.origins.put(key, std::move(origin));
    // The origin may have closed an idle connection just as we took it.
    if (outcome || !reused || !forwarder.origin_was_silent() || !can_repeat()) co_return outcome;
  }
}

std::unique_ptr<http::Connection> Exchange::take_idle_origin(OriginPool::Key& key) {
  for (const std::uint64_t owner : {attempt_.client().id, std::uint64_t{0}}) {
    key.only_for_client = owner;
    if (auto origin = services_.origins.take(key)) {
      services_.metrics.origins_reused->Increment();
      return origin;
    }
  }
  return nullptr;
}

bool Exchange::can_repeat() const {
  constexpr std::array<std::string_view, 6> idempotent = {"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"};
  return request_.framing == http::Framing::no_body && std::ranges::count(idempotent, request_.method) > 0;
}

}  // namespace srt
