#include "libsrt/questions.hpp"

#include "libsrt/access.hpp"
#include "libsrt/proxy_channel.hpp"

namespace srt {
namespace library {
namespace {

using Kind = Question::Kind;
using Verdict = control::Answer::Verdict;

constexpr std::size_t max_reason_characters = 1000;

void answer(const std::weak_ptr<ProxyChannel>& proxy, std::uint64_t id, Verdict verdict, std::string_view reason = {}) {
  if (const auto live = proxy.lock()) live->answer({id, verdict, without_controls(reason, max_reason_characters)});
}

std::optional<HttpRequest> request_of(const control::Ask& ask) {
  if (!ask.request) return std::nullopt;
  HttpRequest request{ask.request->method, ask.request->url};
  for (const auto& [name, value] : ask.request->headers) request.headers.emplace_back(name, value);
  return request;
}

void call(const Callbacks& callbacks, const control::Ask& ask, const HostQuestion& subject, Reply reply) {
  const Question& question = ask.question;
  switch (question.kind) {
    case Kind::host: return callbacks.ask_host(subject, std::move(reply));
    case Kind::rule:
      return callbacks.ask_rule({subject, request_of(ask), question.rule, question.reason, question.yes_lasts},
                                std::move(reply));
    case Kind::condition:
      return callbacks.check_condition({subject, request_of(ask).value(), question.rule, json::to_text(question.when)},
                                       Access::make<ConditionReply>(std::move(reply)));
    case Kind::request: return callbacks.filter_request({subject, request_of(ask).value()}, std::move(reply));
  }
}

}  // namespace

std::vector<Kind> kinds_answered_by(const Callbacks& callbacks) {
  std::vector<Kind> kinds;
  if (callbacks.ask_host) kinds.push_back(Kind::host);
  if (callbacks.ask_rule) kinds.push_back(Kind::rule);
  if (callbacks.check_condition) kinds.push_back(Kind::condition);
  if (callbacks.filter_request) kinds.push_back(Kind::request);
  return kinds;
}

void put_question(const Callbacks& callbacks, const control::Ask& ask, const HostQuestion& subject,
                  const std::weak_ptr<ProxyChannel>& proxy) noexcept {
  try {
    auto reply = Access::make<Reply>(proxy, ask.id);
    if (reply.is_open()) call(callbacks, ask, subject, std::move(reply));
  } catch (...) {
    answer(proxy, ask.id, Verdict::failed);  // It may have put the reply somewhere first.
  }
}

}  // namespace library

Reply::Reply(std::weak_ptr<library::ProxyChannel> proxy, std::uint64_t id) : proxy_(std::move(proxy)), id_(id) {}

Reply::Reply(Reply&&) noexcept = default;

Reply& Reply::operator=(Reply&& other) noexcept {
  Reply replaced(std::move(other));
  std::swap(proxy_, replaced.proxy_);
  std::swap(id_, replaced.id_);
  return *this;
}

Reply::~Reply() { library::answer(proxy_, id_, library::Verdict::failed); }

void Reply::allow() { library::answer(proxy_, id_, library::Verdict::yes); }

void Reply::deny(std::string_view reason) { library::answer(proxy_, id_, library::Verdict::no, reason); }

bool Reply::is_open() const {
  const auto proxy = proxy_.lock();
  return proxy && proxy->is_open(id_);
}

}  // namespace srt
