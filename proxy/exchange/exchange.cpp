#include "proxy/exchange/exchange.hpp"

#include <array>

#include "policy/request_target.hpp"
#include "proxy/exchange/consult.hpp"
#include "proxy/exchange/credentials.hpp"
#include "proxy/exchange/refusal_answer.hpp"
#include "proxy/exchange/request_checks.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {

constexpr std::size_t max_response_head = 64 * kib;

Task<Sequel> turn_away(Attempt& attempt, const Refusal& refusal, const http::Head& request, http::Connection& client) {
  const Services& services = attempt.client().services;
  attempt.record(refusal);
  const bool is_connect = request.method == "CONNECT";
  Answer answer = answer_for(refusal, attempt.host(), services.dialect, /*in_phrase=*/is_connect);
  // After a request that was odd in itself, what follows it on the connection is not to be trusted.
  const bool odd = refusal.cause <= Cause::client_left || refusal.cause == Cause::decider_unavailable;
  const Sequel sequel =
      prepare_response(answer.head, request, client.message_complete() && !is_connect && !odd, services);
  client.queue_head(answer.head);
  if (request.method != "HEAD") client.queue_body(answer.body);
  const bool sent = co_await client.stream().drain(services.limits.stall);
  co_return sent ? sequel : Sequel::drop;
}

Task<Sequel> Exchange::run() {
  const Stopwatch stopwatch;
  OrRefusal<Sequel> outcome = co_await pass();
  if (!outcome) {
    Refusal refusal = std::move(outcome.error());
    const bool origin_failed = refusal.cause == Cause::tls_failed || refusal.cause == Cause::bad_response;
    if (origin_failed && has_own_parent()) refusal.cause = Cause::parent_unavailable;
    origin_.reset();
    outcome = co_await turn_away(attempt_, refusal, request_.head, request_.client);
  }
  if (auto& errand = attempt_.client().errand) {
    errand->upgraded = *outcome == Sequel::tunnel;
    errand->under_way = errand->upgraded || request_.enclosure != nullptr;
    if (errand->upgraded) revoke_if_denied(attempt_.client());  // A reload may have come before the switch.
  }
  stopwatch.report_to(services_.metrics.request_duration);
  co_return *outcome;
}

Task<OrRefusal<Sequel>> Exchange::pass() {
  if (auto checked = check(); !checked) co_return failure_of(checked);
  if (auto ruled = apply_rules(); !ruled) co_return failure_of(ruled);
  settle_path();
  OrRefusal<decider::Allow> allow;
  if (services_.decider != nullptr) allow = co_await consult(services_, request_, attempt_.destination(), target_.path);
  if (!allow) co_return failure_of(allow);
  if (auto edited = edit(*allow); !edited) co_return failure_of(edited);
  OrRefusal<> ready;
  if (Vault* vault = attempt_.workload().vault()) ready = co_await unlock(*vault);
  if (ready) ready = address_to_proxy();
  if (!ready) co_return failure_of(ready);
  co_return co_await forward();
}

OrRefusal<> Exchange::check() {
  const Dialect& dialect = services_.dialect;
  attempt_.describe_request(request_.head.method, request_.head.target, request_.terminated());
  auto target = read_target(request_, dialect);
  if (!target) return failure_of(target);
  target_ = std::move(*target);
  spelt_host_ = target_.host;
  if (!policy().rules().empty()) target_.path.resize(std::min(target_.path.size(), target_.path.find('#')));
  attempt_.aim(spelt_host_, target_.port);
  attempt_.describe_request(request_.head.method, target_.path, target_.secure);

  if (auto judged = attempt_.judge(Sight::requests); !judged) return judged;
  route_ = attempt_.route();
  if (has_own_parent() && !request_.terminated()) {
    return refuse(Cause::tunnel_required, "behind a parent proxy, requests must come through CONNECT");
  }
  if (auto wishes = read_wishes(request_, policy(), dialect); !wishes) return wishes;
  return check_request(request_.head, request_.enclosure, target_, attempt_.destination(), policy(), dialect);
}

OrRefusal<> Exchange::apply_rules() {
  const http::Head& head = request_.head;
  return attempt_.judge_request({head.method, target_.path, head.fields, !request_.upgrade.empty()});
}

// After the rules, which judge what the client sent, and before the decider, which must see what the origin will.
void Exchange::settle_path() {
  if (policy().settings().ambiguous_request_target != NetworkSettings::AmbiguousTarget::normalize) return;
  if (policy().rules().empty() || !is_ambiguous(target_.path)) return;
  target_.path = normalised(target_.path);
  attempt_.describe_request(request_.head.method, target_.path, target_.secure);
}

// The decider's edits come after the removal of hop-by-hop fields, so that a Connection field cannot undo them.
OrRefusal<> Exchange::edit(const decider::Allow& allow) {
  Fields& fields = request_.head.fields;
  http::remove_hop_by_hop(request_.head);
  std::erase_if(fields, [](const Field& field) {
    return equal_ignoring_case(field.name, "host") || equal_ignoring_case(field.name, "expect");
  });
  if (services_.decider != nullptr) {
    const bool may_add = request_.terminated() || services_.dialect.edits_plain_requests;
    if (auto applied = decider::apply(allow, attempt_.destination().host, may_add, fields); !applied) return applied;
  }
  if (!request_.upgrade.empty())
    fields.insert(fields.end(), {{"Connection", "Upgrade"}, {"Upgrade", request_.upgrade}});
  fields.insert(fields.begin(), {"Host", attempt_.destination().authority(target_.default_port())});
  request_.head.target = target_.path;
  return {};
}

Task<OrRefusal<>> Exchange::unlock(Vault& vault) {
  using enum Vault::Passage;
  const auto passage = request_.terminated() ? terminated : target_.secure ? plain_to_tls : plain;
  // What only report mode let through gets no real value.
  auto keyring = vault.keyring_for(attempt_.destination(), attempt_.only_reported() ? plain : passage);
  if (!keyring) co_return failure_of(keyring);
  if (!*keyring) co_return OrRefusal<>();
  co_return co_await add_credentials(attempt_.client(), vault, **keyring, request_);
}

// A plain request that goes through another proxy is written as our own clients write theirs.
OrRefusal<> Exchange::address_to_proxy() {
  if (target_.secure || route_.direct()) return {};
  http::Head& head = request_.head;
  head.target = "http://" + head.fields.front().value + head.target;
  if (route_.parent == nullptr) return {};
  auto authorization = authorization_for(*route_.parent);
  if (!authorization) return failure_of(authorization);
  if (authorization->empty()) return {};
  if (head.method == "TRACE") return refuse(Cause::method_refused, "TRACE would show the parent proxy's login");
  head.fields.push_back({"Proxy-Authorization", std::move(*authorization)});
  return {};
}

Task<OrRefusal<Sequel>> Exchange::forward() {
  OriginPool::Key key{attempt_.policy(), attempt_.destination(), target_.secure};
  for (take_idle_origin(key); true; origin_.reset()) {
    const bool reused = origin_ != nullptr;
    if (!reused) {
      OrRefusal<> opened = co_await open_origin();
      if (!opened) co_return failure_of(opened);
    }
    attempt_.begin_errand(&origin_->stream(), Sight::requests);
    if (attempt_.client().revoked()) co_return Sequel::drop;
    Forwarder forwarder(attempt_.client(), policy(), request_, *origin_);
    OrRefusal<Sequel> outcome = co_await forwarder.run();
    if (forwarder.origin_is_personal() || has_own_parent()) key.only_for_client = attempt_.client().id;
    if (key.only_for_client != 0) attempt_.client().has_own_origins = true;
    if (forwarder.origin_reusable()) services_.origins.put(key, std::move(origin_));
    // The origin may have closed an idle connection just as we took it.
    if (outcome || !reused || !forwarder.origin_was_silent() || !can_repeat()) co_return outcome;
  }
}

Task<OrRefusal<>> Exchange::open_origin() {
  Opened stream = co_await attempt_.open_for_requests(request_.client.stream());
  if (!stream) co_return failure_of(stream);
  origin_ = std::make_unique<http::Connection>(std::move(*stream), http::Parser::Kind::response, max_response_head);
  co_return OrRefusal<>();
}

void Exchange::take_idle_origin(OriginPool::Key& key) {
  for (const std::uint64_t owner : {attempt_.client().id, std::uint64_t{0}}) {
    if (owner != 0 && !attempt_.client().has_own_origins) continue;
    key.only_for_client = owner;
    origin_ = services_.origins.take(key);
    if (origin_) return services_.metrics.origins_reused->Increment();
  }
}

bool Exchange::can_repeat() const {
  constexpr std::array<std::string_view, 6> idempotent = {"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE"};
  return services_.dialect.repeats_requests && request_.head.framing == http::Framing::no_body &&
         std::ranges::count(idempotent, request_.head.method) > 0;
}

}  // namespace srt
