#include "libsrt/node/addon/callbacks.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace srt::node {
namespace {

// JavaScript may be waiting, in execFileSync(), for the very command that asks.
constexpr std::chrono::milliseconds time_to_take_up(5000);

void describe(Napi::Object object, const HttpRequest& request) {
  Napi::Object head = Napi::Object::New(object.Env());
  head["method"] = request.method;
  head["url"] = request.url;
  head["headers"] = array_of(object.Env(), request.headers);
  object["request"] = head;
}

void describe(Napi::Object object, const HostQuestion& /*question*/) { object["kind"] = "host"; }

void describe(Napi::Object object, const RuleQuestion& question) {
  object["kind"] = "rule";
  object["about"] = std::array{"request", "unlisted", "address", "tunnel"}.at(std::to_underlying(question.about));
  object["rule"] = question.rule;
  object["isWrite"] = question.is_write;
  object["reason"] = question.reason;
  object["yesLasts"] = question.yes_lasts;
  if (question.request) describe(object, *question.request);
}

void describe(Napi::Object object, const ConditionQuestion& question) {
  object["kind"] = "condition";
  object["when"] = question.when;
  describe(object, question.request);
}

void describe(Napi::Object object, const RequestQuestion& question) {
  object["kind"] = "request";
  object["target"] = question.target;
  object["normalTarget"] = question.normal_target;
  object["serverName"] = question.server_name;
  object["isTerminated"] = question.is_terminated;
  object["hasBody"] = question.has_body;
  describe(object, question.request);
}

Napi::Value value_of_response(Napi::Env env, const std::optional<HttpResponse>& response) {
  if (!response) return env.Undefined();
  Napi::Object object = Napi::Object::New(env);
  object["status"] = response->status;
  object["headers"] = array_of(env, response->headers);
  return object;
}

Napi::Value value_of_piece(Napi::Env env, const std::optional<std::string>& piece) {
  if (!piece) return env.Undefined();
  return {env, Napi::Buffer<char>::Copy(env, piece->data(), piece->size())};
}

void define_answers(Napi::Object object, const std::shared_ptr<ConditionReply>& reply,
                    const std::shared_ptr<Inbox>& /*inbox*/) {
  define(object, "answer", [reply](Arguments given) { reply->answer(given[0].As<Napi::Boolean>()); });
}

void define_answers(Napi::Object object, const std::shared_ptr<Reply>& reply, const std::shared_ptr<Inbox>& inbox) {
  const auto edits_in = [](Arguments given) { return HeaderEdits{texts_of(given[0]), headers_of(given[1])}; };
  define(object, "deny", [=](Arguments given) { reply->deny(text_of(given[0]), given[1].As<Napi::Number>()); });
  define(object, "allow", [=](Arguments given) { reply->allow(edits_in(given)); });
  define(object, "allowAndAwaitResponse", [=](Arguments given) {
    const auto wait = [reply, edits = edits_in(given)] { return reply->allow_and_await_response(edits); };
    return inbox->await(given.Env(), wait, value_of_response);
  });
}

// The library gives each question a thread, which here keeps the time.
struct Relay {
  std::shared_ptr<Inbox> inbox;
  std::chrono::milliseconds time_to_answer;

  template <class AnyReply>
  void operator()(const auto& question, AnyReply given) const {
    const auto reply = std::make_shared<AnyReply>(std::move(given));
    const auto is_taken_up = std::make_shared<std::atomic<bool>>(false);
    const auto closed = std::make_shared<std::optional<Napi::Promise::Deferred>>();  // For JavaScript's thread alone.
    inbox->post([=, inbox = inbox](Napi::Env env, Napi::Function receiver) {
      *is_taken_up = true;
      if (!reply->is_open()) return;
      Napi::Object object = Napi::Object::New(env);
      object["host"] = question.host;
      object["port"] = question.port;
      object["closed"] = closed->emplace(env).Promise();
      describe(object, question);
      define_answers(object, reply, inbox);
      define(object, "fail", [reply](Arguments) { reply->fail(); });
      define(object, "readBody",
             [=](Arguments) { return inbox->await(env, [reply] { return reply->read_body(); }, value_of_piece); });
      receiver.Call({object});
    });

    const auto first_wait = std::min(time_to_take_up, time_to_answer);
    if (!reply->wait_for(first_wait) && !*is_taken_up) reply->fail("the program that decides is busy");
    if (!reply->wait_for(time_to_answer - first_wait)) reply->fail("no answer came in time");
    inbox->post([closed](Napi::Env env, Napi::Function) {
      if (*closed) (*closed)->Resolve(env.Undefined());
    });
  }
};

}  // namespace

Callbacks callbacks_for(const std::vector<std::string>& kinds, const std::shared_ptr<Inbox>& inbox,
                        std::chrono::milliseconds time_to_answer) {
  const auto is_wanted = [&](std::string_view kind) { return std::ranges::count(kinds, kind) > 0; };
  const Relay relay{inbox, time_to_answer};
  Callbacks callbacks;
  if (is_wanted("host")) callbacks.ask_host = relay;
  if (is_wanted("rule")) callbacks.ask_rule = relay;
  if (is_wanted("condition")) callbacks.check_condition = relay;
  if (is_wanted("request")) callbacks.filter_request = relay;
  return callbacks;
}

}  // namespace srt::node
