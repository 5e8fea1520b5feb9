#include "libsrt/questions.hpp"

#include "base/text.hpp"
#include "libsrt/access.hpp"
#include "libsrt/proxy_channel.hpp"
#include "policy/request_target.hpp"

namespace srt {
namespace library {
namespace {

using Kind = Question::Kind;
using Verdict = control::Answer::Verdict;

constexpr std::size_t max_reason_characters = 1000;

void answer(const std::weak_ptr<ProxyChannel>& proxy, std::uint64_t id, Verdict verdict, std::string_view reason = {},
            int status = 0) {
  if (const auto live = proxy.lock())
    live->answer({id, verdict, std::string(trimmed(cleaned(reason, max_reason_characters))), status});
}

control::Answer yes_with(std::uint64_t id, const HeaderEdits& edits) {
  control::Answer yes{.id = id, .verdict = Verdict::yes, .remove_headers = edits.remove};
  for (const auto& [name, value] : edits.set) yes.set_headers.push_back({name, value});
  return yes;
}

HttpHeaders headers_of(const Fields& fields) {
  HttpHeaders headers;
  for (const auto& [name, value] : fields) headers.emplace_back(name, value);
  return headers;
}

std::optional<HttpRequest> request_of(const control::Ask& ask) {
  if (!ask.request) return std::nullopt;
  return HttpRequest{ask.request->method, ask.request->url, headers_of(ask.request->headers)};
}

RequestQuestion for_filter(const control::Ask& ask, const HostQuestion& subject) {
  const control::Ask::Request& request = ask.request.value();
  const std::string& target = request.target;
  return {subject,
          *request_of(ask),
          target,
          is_ambiguous(target) ? normalised(target) : target,
          request.server_name,
          request.is_terminated,
          request.has_body};
}

void call(const Callbacks& callbacks, const control::Ask& ask, const HostQuestion& subject, Reply reply) {
  const Question& question = ask.question;
  switch (question.kind) {
    case Kind::host: return callbacks.ask_host(subject, std::move(reply));
    case Kind::rule:
      return callbacks.ask_rule(
          {subject, request_of(ask), question.rule, question.reason, question.yes_lasts,
           static_cast<RuleQuestion::About>(question.about), ask.request && ask.request->is_write},
          std::move(reply));
    case Kind::condition:
      return callbacks.check_condition({subject, request_of(ask).value(), question.rule, json::to_text(question.when)},
                                       Access::make<ConditionReply>(std::move(reply)));
    case Kind::request: return callbacks.filter_request(for_filter(ask, subject), std::move(reply));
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

void Reply::fail(std::string_view reason) { library::answer(proxy_, id_, library::Verdict::failed, reason); }

void Reply::deny(std::string_view reason, int status) {
  library::answer(proxy_, id_, library::Verdict::no, reason, status);
}

void Reply::allow(const HeaderEdits& edits) {
  if (const auto proxy = proxy_.lock()) proxy->answer(library::yes_with(id_, edits));
}

std::optional<HttpResponse> Reply::allow_and_await_response(const HeaderEdits& edits) {
  control::Answer yes = library::yes_with(id_, edits);
  yes.wants_response = true;
  const auto proxy = proxy_.lock();
  const auto response = proxy ? proxy->answer_and_await_response(yes) : std::nullopt;
  if (!response) return std::nullopt;
  return HttpResponse{response->status, library::headers_of(response->headers)};
}

std::optional<std::string> Reply::read_body() {
  const auto proxy = proxy_.lock();
  return proxy ? proxy->read_body(id_) : std::nullopt;
}

bool Reply::is_open() const {
  const auto proxy = proxy_.lock();
  return proxy && proxy->replies().is_open(id_);
}

bool Reply::wait_for(std::chrono::milliseconds patience) const {
  const auto proxy = proxy_.lock();
  return !proxy || proxy->replies().await_close(id_, patience);
}

}  // namespace srt
