#include "proxy/exchange/exchange.hpp"

#include "policy/credentials/spellings.hpp"
#include "policy/request_target.hpp"
#include "proxy/exchange/consult.hpp"
#include "proxy/exchange/credentials.hpp"
#include "proxy/exchange/request_checks.hpp"
#include "proxy/exchange/response_filter.hpp"
#include "proxy/exchange/revocation.hpp"
#include "proxy/exchange/signing.hpp"
#include "proxy/upstream/parent_tunnel.hpp"

namespace srt {
namespace {

std::shared_ptr<const Dictionary> stars_for_credential(const decider::Allow& allow) {
  std::vector<Dictionary::Entry> entries;
  if (allow.credential) add_spellings(entries, allow.credential->secret);
  return entries.empty() ? nullptr : std::make_shared<const Dictionary>(std::move(entries));
}

std::size_t longest_secret_in(const Keyring* keyring) {
  return keyring != nullptr && keyring->to_stand_in ? keyring->to_stand_in->longest() : 0;
}

}  // namespace

Task<Sequel> Exchange::run() {
  const Stopwatch stopwatch;
  OrRefusal<Sequel> outcome = co_await pass();
  if (!outcome) {
    Refusal refusal = std::move(outcome.error());
    const bool origin_failed = refusal.cause == Cause::tls_failed || refusal.cause == Cause::bad_response;
    if (origin_failed && has_own_parent()) refusal.cause = Cause::parent_unavailable;
    upstream_.hang_up();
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

// A phase that may wait is entered only if it has work, since entering it costs a coroutine frame.
Task<OrRefusal<Sequel>> Exchange::pass() {
  if (auto aimed = aim(); !aimed) co_return failure_of(aimed);

  const auto judgement = [this] { return judge(); };
  OrRefusal<> judged = judgement();
  if (!judged) judged = co_await attempt_.appeal(request_.client, std::move(judged), judgement);
  if (!judged) co_return failure_of(judged);

  OrRefusal<decider::Allow> allow;
  if (services_.decider != nullptr) {
    allow = co_await consult(attempt_.client(), request_, attempt_.destination(), target_.path);
  }
  if (!allow) co_return failure_of(allow);
  const bool has_secrets = attempt_.has_secret_for_host() || allow->credential;
  if (has_secrets) keep_head_if_signed(request_);
  if (auto edited = edit(*allow); !edited) co_return failure_of(edited);

  if (has_secrets) {
    OrRefusal<> unlocked = co_await unlock(*allow);
    if (!unlocked) co_return failure_of(unlocked);
  }
  request_.add_connection_fields();
  if (auto addressed = address_to_proxy(); !addressed) co_return failure_of(addressed);
  co_return co_await upstream_.forward(target_.secure, has_own_parent());
}

OrRefusal<> Exchange::aim() {
  attempt_.describe_request(request_.head.method, request_.head.target, request_.terminated());
  auto target = read_target(request_, services_.dialect);
  if (!target) return failure_of(target);
  target_ = std::move(*target);
  spelt_host_ = target_.host;
  if (policy().has_rules()) target_.path.resize(std::min(target_.path.size(), target_.path.find('#')));
  attempt_.aim(spelt_host_, target_.port);
  attempt_.describe_request(request_.head.method, target_.path, target_.secure);
  attempt_.describe_fields(request_.head.fields);
  return {};
}

// After a question has been answered, it goes on from the stage that raised it.
OrRefusal<> Exchange::judge() {
  if (stage_ == Stage::connection) {
    if (auto judged = attempt_.judge(Sight::requests); !judged) return judged;
    if (auto checked = check(); !checked) return checked;
    stage_ = Stage::rules;
  }
  if (stage_ == Stage::rules) {
    if (auto ruled = apply_rules(); !ruled) return ruled;
    settle_path();
    stage_ = Stage::filter;
  }
  return attempt_.pass_filter();
}

OrRefusal<> Exchange::check() {
  const Dialect& dialect = services_.dialect;
  route_ = attempt_.route();
  if (has_own_parent() && !request_.terminated()) {
    return refuse(Cause::tunnel_required, "behind a parent proxy, requests must come through CONNECT");
  }
  if (auto wishes = read_wishes(request_, policy(), dialect); !wishes) return wishes;
  return check_request(request_.head, request_.enclosure, target_, attempt_.destination(), policy(), dialect);
}

OrRefusal<> Exchange::apply_rules() {
  const http::Head& head = request_.head;
  const bool sends_more = head.framing == http::Framing::chunked || !request_.upgrade.empty();
  return attempt_.judge_request({head.method, target_.path, head.fields, sends_more});
}

// After the rules, which judge what the client sent, and before the decider, which must see what the origin will.
void Exchange::settle_path() {
  if (policy().settings().ambiguous_request_target != NetworkSettings::AmbiguousTarget::normalize) return;
  if (!policy().has_rules() || !is_ambiguous(target_.path)) return;
  target_.path = normalised(target_.path);
  attempt_.describe_request(request_.head.method, target_.path, target_.secure);
}

// The decider's edits come after the removal of hop-by-hop fields, so that a Connection field cannot undo them.
OrRefusal<> Exchange::edit(const decider::Allow& allow) {
  Fields& fields = request_.head.fields;
  request_.takes_trailers = request_.client.is_stream() && request_.head.find("te") != nullptr;
  http::remove_hop_by_hop(request_.head);
  std::erase_if(fields, [](const Field& field) {
    return equal_ignoring_case(field.name, "host") || equal_ignoring_case(field.name, "expect");
  });
  if (services_.decider != nullptr) {
    const bool may_add = request_.terminated() || services_.dialect.edits_plain_requests;
    if (auto applied = decider::apply(allow, attempt_.destination().host, may_add, fields); !applied) return applied;
  }
  fields.insert(fields.begin(), {"Host", attempt_.destination().authority(target_.default_port())});
  request_.head.target = target_.path;
  return {};
}

// A launcher chooses what its filters look for, so they must never see an operator's secret: that goes into the request
// last, and comes out of the response first.
Task<OrRefusal<>> Exchange::unlock(const decider::Allow& allow) {
  const auto [operators_vault, commands_vault] = attempt_.vaults();
  auto operators = keyring_in(operators_vault);
  if (!operators) co_return failure_of(operators);
  auto commands = keyring_in(commands_vault);
  if (!commands) co_return failure_of(commands);
  const auto deciders = stars_for_credential(allow);
  const std::size_t longest = std::max(
      {longest_secret_in(operators->get()), longest_secret_in(commands->get()), deciders ? deciders->longest() : 0});
  // This comes before anything is signed.
  if (longest > 0) ask_for_readable_response(request_, longest, keeps_signature(request_.head, commands->get()));

  OrRefusal<> done;
  if (*commands) done = co_await add_credentials(attempt_.client(), *commands_vault, **commands, request_);
  BodyFilter hides_commands = std::exchange(request_.download_filter, {});
  if (done && *operators) done = co_await add_credentials(attempt_.client(), *operators_vault, **operators, request_);
  request_.download_filter.add_with_escapes(deciders);
  request_.download_filter.append(std::move(hides_commands));
  co_return done;
}

OrRefusal<std::shared_ptr<const Keyring>> Exchange::keyring_in(Vault* vault) const {
  using enum Vault::Passage;
  if (vault == nullptr) return nullptr;
  const auto passage = request_.terminated() ? terminated : target_.secure ? plain_to_tls : plain;
  // What only report mode let through gets no real value.
  return vault->keyring_for(attempt_.destination(), attempt_.only_reported() ? plain : passage);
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

}  // namespace srt
