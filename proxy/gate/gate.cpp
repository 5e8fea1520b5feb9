#include "proxy/gate/gate.hpp"

#include "proxy/protocol/http/message.hpp"

namespace srt {
namespace {

using Kind = Question::Kind;
using Verdict = control::Answer::Verdict;

constexpr std::size_t max_open_questions = 1024;

std::string reason_for(const control::Answer& answer, const Refusal& refusal) {
  const Kind kind = refusal.question->kind;
  if (!answer.reason.empty()) return answer.reason;
  if (answer.verdict == Verdict::failed) {
    if (kind == Kind::condition) return refusal.reason;
    return kind == Kind::request ? "the request filter failed" : "permission prompt failed";
  }
  return kind == Kind::request ? refusal.reason : "user denied";
}

control::Ask message_about(const Attempt& attempt, const Question& question) {
  const Destination place{*Host::parse(attempt.record.host()),
                          attempt.record.port()};  // A malformed one is no question.
  control::Ask message{0, question, attempt.client().sandbox->command_id(), place.host.text(), place.port};
  const RequestFacts* request = attempt.record.request();
  if (request == nullptr) return message;
  const http::Head& head = *request->head;
  const std::string origin = request->secure ? "https://" + place.authority(443) : "http://" + place.authority(80);
  message.request = {.method = head.method,
                     .url = origin + *request->target,
                     .headers = head.fields,
                     .target = *request->target,
                     .server_name = request->server_name != nullptr ? request->server_name->value_or("") : "",
                     .is_terminated = request->server_name != nullptr,
                     .has_body = head.framing != http::Framing::no_body,
                     .is_write = request->access == "write"};
  return message;
}

OrRefusal<> judge_by_deciders_lists(const Attempt& attempt) {
  if (attempt.workload->decider() != nullptr && !attempt.decider)
    return refuse(Cause::decider_unavailable, "the decider is not running");
  const HostLists* lists = attempt.deciders_lists();
  auto host = lists != nullptr ? Host::parse(attempt.record.host()) : std::nullopt;
  if (!host) return {};  // The policy refuses one that is malformed.
  const Destination destination{std::move(*host), attempt.record.port()};
  if (const HostPattern* entry = lists->denied().match(destination))
    return refuse(Cause::deny_list, reason_if_denied, entry->text);
  return lists->allowed().match(destination) != nullptr ? OrRefusal<>() : refuse(Cause::not_listed, reason_if_unlisted);
}

std::optional<std::vector<Host>> full_names_for(const Attempt& attempt) {
  auto names = attempt.policy->search_names(attempt.destination());
  if (const HostLists* lists = names ? attempt.deciders_lists() : nullptr) {
    std::erase_if(*names,
                  [&](const Host& name) { return lists->denied().match({name, attempt.record.port()}) != nullptr; });
  }
  return names;
}

}  // namespace

OrRefusal<> Gate::judge(Attempt& attempt, Sight sight) const {
  if (auto listed = judge_by_deciders_lists(attempt); !listed) return listed;
  Decision decision = decide(*attempt.policy, attempt, attempt.record.host(), sight, attempt.answers);
  if (!decision) return failure_of(decision);
  attempt.admission = std::move(*decision);
  attempt.is_direct = attempt.route().direct();
  attempt.full_names = full_names_for(attempt);
  attempt.record.expect(*attempt.admission, attempt.is_direct);
  return attempt.workload->account().budget.spend_upload(attempt.workload->limits(), loop_.now(), 0, /*more=*/1);
}

Decision Gate::decide(const NetworkPolicy& policy, const Attempt& attempt, std::string_view host, Sight sight,
                      const Answers& answers) const {
  Decision decision = policy.judge(host, attempt.record.port(), sight, answers);
  const Question* question = decision ? nullptr : decision.error().question.get();
  if (question != nullptr && question->kind == Kind::host && is_approved_already(attempt, host)) {
    // This yes is not kept, or a tunnel would outlast the removal of its host from the command's list.
    Answers with_yes = answers;
    with_yes.add(*question, true);
    decision = policy.judge(host, attempt.record.port(), sight, with_yes);
  }
  if (auto vetted = decision ? policy.vet_unless_listed(*decision, machine_) : OrRefusal<>(); !vetted)
    return failure_of(vetted);
  return decision;
}

OrRefusal<> Gate::judge_opacity(const Attempt& attempt) const {
  if (!attempt.client().dialect().opaque_tunnels)
    return refuse(Cause::opaque_tunnel, "only TLS that is terminated may pass");
  return attempt.policy->judge_opacity();
}

OrRefusal<> Gate::judge_as_opaque(Attempt& attempt) const {
  if (auto judged = judge(attempt, Sight::nothing); !judged) return judged;
  return judge_opacity(attempt);
}

OrRefusal<> Gate::judge_connect(Attempt& attempt) const {
  if (auto judged = judge(attempt, Sight::requests); !judged || attempt.is_terminated()) return judged;
  return judge_opacity(attempt);
}

// Questions to the embedder, or to the launcher

OrRefusal<> Gate::judge_by_filter(const Attempt& attempt) const {
  if (!filters_requests() || attempt.answers.find(Kind::request) == true) return {};
  if (auto spelt = http::check_spelling(attempt.record.request()->head->method); !spelt) return spelt;
  return std::unexpected(Refusal{.cause = Cause::request_rule,
                                 .reason = "the request filter denied this",
                                 .rule = "filterRequest",
                                 .question = std::make_shared<Question>(Kind::request)});
}

// For the tunnel that it is in, or by the command's own list.
bool Gate::is_approved_already(const Attempt& attempt, std::string_view host) const {
  const Sandbox* sandbox = attempt.client().sandbox;
  if (attempt.outer != nullptr && attempt.outer->answers.find(Kind::host) == true) return true;
  const auto parsed = embedder_ != nullptr && sandbox != nullptr ? Host::parse(host) : std::nullopt;
  return parsed && embedder_->lists(sandbox->command_id(), {*parsed, attempt.record.port()});
}

bool Gate::can_ask(const Attempt& attempt, const Refusal& refusal) const {
  const Sandbox* sandbox = attempt.client().sandbox;
  if (!refusal.question || sandbox == nullptr) return false;
  return embedder_ != nullptr ? embedder_->answers(refusal.question->kind)
                              : sandbox->launcher_answers(refusal.question->kind);
}

Task<OrRefusal<>> Gate::ask(Attempt& attempt, Refusal refusal, BodySource* body) const {
  Sandbox& sandbox = *attempt.client().sandbox;
  const Question& question = *refusal.question;
  control::Answer answer;
  if (const Quota::Slot slot = sandbox.open_questions().take(max_open_questions)) {
    control::Ask message = message_about(attempt, question);
    Task<control::Answer> asking =
        embedder_ != nullptr ? embedder_->ask(std::move(message), attempt.workload->limits().idle_tunnel, body)
                             : sandbox.ask_launcher(std::move(message));
    answer = co_await std::move(asking);
  }
  auto ruling = embedder_ != nullptr ? std::make_unique<Ruling>(*embedder_, answer) : nullptr;
  if (question.kind == Kind::request) {
    attempt.filter_ruling = std::move(ruling);
  } else if (!answer.set_headers.empty() || !answer.remove_headers.empty()) {
    answer = {.reason = "only a request filter can change headers"};
  }
  const bool is_yes = answer.verdict == Verdict::yes;
  if (!is_yes && (answer.verdict != Verdict::no || question.kind != Kind::condition)) {
    co_return std::unexpected(Refusal{refusal.cause, reason_for(answer, refusal), refusal.rule, answer.status});
  }
  attempt.answers.add(question, is_yes);
  if (question.kind == Kind::host && attempt.outer != nullptr) attempt.outer->answers.add(question, true);
  co_return OrRefusal<>();
}

// What is under way

OrRefusal<> Gate::let_through(Attempt& attempt, Sight sight, std::optional<Endpoint> address) const {
  attempt.sight = sight;
  attempt.passes_unread = sight == Sight::nothing;
  attempt.record.address = address;
  attempt.record.admit();
  // A reload or an update may have come while we waited or dialled.
  const std::shared_ptr<Workload>& present = attempt.client().workload();
  return present == attempt.workload && present->still_has(*attempt.policy) ? OrRefusal<>()
                                                                            : cut_unless_allowed(attempt);
}

void Gate::review(Client& client) const {
  client.attempts.for_each<Attempt>([&](Attempt& attempt) {
    if (attempt.sight && !client.why_cut()) std::ignore = cut_unless_allowed(attempt);
  });
}

OrRefusal<> Gate::cut_unless_allowed(Attempt& attempt) const {
  OrRefusal<> allowed = judge_again(*attempt.client().workload()->policy(), attempt);
  if (allowed) return allowed;
  attempt.record.finish(allowed.error());
  attempt.client().cut(Cause::revoked);
  return allowed;
}

OrRefusal<> Gate::judge_again(const NetworkPolicy& policy, const Attempt& attempt) const {
  const Record& record = attempt.record;
  if (record.protocol() == Protocol::local_port) return policy.judge_local_port(record.port());
  if (auto decision = decide(policy, attempt, record.host(), *attempt.sight, attempt.answers); !decision)
    return failure_of(decision);
  if (auto allowed = attempt.passes_unread ? policy.judge_opacity() : OrRefusal<>(); !allowed) return allowed;
  const Dialect& dialect = attempt.client().dialect();
  if (attempt.passes_unread && !(record.request() != nullptr ? dialect.upgrades : dialect.opaque_tunnels)) {
    return refuse(Cause::opaque_tunnel, "the decider would not see what passes");
  }
  if (!record.address || !attempt.is_direct) return {};
  const auto may_stay = [&](const Host& name) { return policy.may_stand_for(name, attempt.destination()); };
  if (attempt.full_names && !std::ranges::all_of(*attempt.full_names, may_stay)) return refuse_full_names();
  const auto vetted =
      policy.address_check().vet(attempt.destination(), record.address->address, machine_, attempt.deciders_lists());
  if (!vetted) return refuse(Cause::address_check, fmt::format("it is connected to {}", name_of(vetted.error())));
  return {};
}

bool judges_server_names(const NetworkPolicy& policy, const Destination& tunnel) {
  return policy.settings().check_server_name.value_or(true) && !tunnel.host.address();
}

OrRefusal<> Gate::judge_server_name(Attempt& tunnel, std::optional<std::string_view> name) const {
  if (name && Host::parse(*name) == tunnel.destination().host) return {};
  const bool judges_names = judges_server_names(*tunnel.client().workload()->policy(), tunnel.destination());
  if (!name && !judges_names) return {};
  OrRefusal<> judged = name ? judge_other_name(tunnel, *name, judges_names)
                            : refuse(Cause::server_name, "the TLS hello is malformed", "checkServerName");
  if (judged) return {};
  if (name) tunnel.record.aim(*name, tunnel.record.port());
  tunnel.record.finish(judged.error());
  tunnel.sight.reset();
  return judged;
}

OrRefusal<> Gate::judge_other_name(Attempt& tunnel, std::string_view name, bool judges_names) const {
  const auto policy = tunnel.client().workload()->policy();

  const Decision if_read = decide(*policy, tunnel, name, Sight::requests);
  if (if_read && tunnel.has_secret_for(if_read->destination) && policy->terminates(if_read->destination)) {
    return refuse(Cause::server_name, "TLS to a host that has a credential may not pass in a tunnel to another");
  }
  if (!judges_names) return {};
  const Decision decision = decide(*policy, tunnel, name, Sight::nothing);
  if (decision && decision->unlisted) tunnel.record.admit_also(*decision);
  if (decision) return {};
  const std::string reason =
      fmt::format("TLS server name in a tunnel to {}: {}", tunnel.destination().host.text(), decision.error().reason);
  return refuse(Cause::server_name, reason, "checkServerName");
}

}  // namespace srt
