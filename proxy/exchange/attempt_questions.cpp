// The part of an attempt that concerns the program that embeds us.
#include "proxy/control/host_link.hpp"
#include "proxy/exchange/attempt.hpp"
#include "proxy/exchange/request_checks.hpp"

namespace srt {
namespace {

using Kind = Question::Kind;
using Verdict = control::Answer::Verdict;

constexpr std::size_t max_open_questions = 1024;

std::string reason_for(const control::Answer& answer, const Refusal& refusal) {
  const Kind kind = refusal.question->kind;
  if (answer.verdict == Verdict::failed) {
    if (kind == Kind::condition) return refusal.reason;
    return kind == Kind::request ? "the request filter failed" : "permission prompt failed";
  }
  if (!answer.reason.empty()) return answer.reason;
  return kind == Kind::request ? refusal.reason : "user denied";
}

}  // namespace

// Whether it asks about a host that was approved for this tunnel, or is listed for this command.
bool Attempt::is_approved_already(const Refusal& refusal) const {
  if (!refusal.question || refusal.question->kind != Kind::host) return false;
  const HostLink* link = client_.services.host;
  const auto host = link != nullptr && client_.sandbox != nullptr ? Host::parse(host_) : std::nullopt;
  if (!host) return false;
  const Destination asked_for{*host, port_};
  const auto& tunnel = client_.errand;
  return (tunnel && tunnel->under_way && tunnel->approved && tunnel->destination == asked_for) ||
         link->lists(client_.sandbox->command_id(), asked_for);
}

// The yes is not kept among the answers, or a tunnel would outlast the removal of its host from the command's list.
Decision Attempt::judge_as_approved(Sight sight, const Refusal& refusal) const {
  Answers answers = answers_;
  answers.add(*refusal.question, true);
  return policy_->judge(host_, port_, sight, answers);
}

OrRefusal<> Attempt::pass_filter() const {
  const HostLink* link = client_.services.host;
  if (link == nullptr || !link->answers(Kind::request) || answers_.find(Kind::request) == true) return {};
  if (auto spelt = check_spelling(method_); !spelt) return spelt;
  return std::unexpected(Refusal{.cause = Cause::request_rule,
                                 .reason = "the request filter denied this",
                                 .rule = "filterRequest",
                                 .question = std::make_shared<Question>(Kind::request)});
}

bool Attempt::can_ask(const Refusal& refusal) const {
  const HostLink* link = client_.services.host;
  return refusal.question && link != nullptr && client_.sandbox != nullptr && link->answers(refusal.question->kind);
}

Task<OrRefusal<>> Attempt::ask(Refusal refusal) {
  const Destination asked_for{*Host::parse(host_), port_};  // A malformed one raises no question.
  control::Ask message{0, *refusal.question, client_.sandbox->command_id(), asked_for.host.text(), port_};
  if (fields_ != nullptr) {
    const std::string origin = secure_ ? "https://" + asked_for.authority(443) : "http://" + asked_for.authority(80);
    message.request = {std::string(method_), origin + std::string(target_), *fields_};
  }
  control::Answer answer;
  if (const Quota::Slot slot = client_.sandbox->open_questions().take(max_open_questions)) {
    answer = co_await client_.services.host->ask(std::move(message), workload_->limits().idle_tunnel);
  }
  const bool is_yes = answer.verdict == Verdict::yes;
  if (is_yes || (answer.verdict == Verdict::no && refusal.question->kind == Kind::condition)) {
    answers_.add(*refusal.question, is_yes);
    co_return OrRefusal<>();
  }
  co_return refuse(refusal.cause, reason_for(answer, refusal), refusal.rule);
}

}  // namespace srt
