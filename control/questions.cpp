#include "control/questions.hpp"

#include <algorithm>
#include <array>

#include "control/wire.hpp"

namespace srt::control {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>({"host", "rule", "condition", "request"});
constexpr auto verdict_names = std::to_array<std::string_view>({"failed", "no", "yes"});

template <class Enum>
std::optional<Enum> named(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<Enum>(found - names.begin())) : std::nullopt;
}

std::optional<Field> read_field(const json::Value& value) {
  const auto* pair = value.get<json::Array>();
  if (pair == nullptr || pair->size() != 2) return std::nullopt;
  return Field{read_text(pair->front()).value_or(""), read_text(pair->back()).value_or("")};
}

json::Object to_json(const Ask::Request& request) {
  json::Array headers;
  for (const auto& [name, value] : request.headers) headers.emplace_back(json::Array{name, value});
  return {{"method", request.method}, {"url", request.url}, {"headers", std::move(headers)}};
}

}  // namespace

std::string encode(const Answer& message) {
  return frame_of("answer", {{"id", message.id},
                             {"verdict", verdict_names.at(std::to_underlying(message.verdict))},
                             {"reason", message.reason}});
}

std::string encode(const Ask& message) {
  const Question& question = message.question;
  json::Object fields{{"id", message.id},
                      {"kind", kind_names.at(std::to_underlying(question.kind))},
                      {"commandId", message.command_id},
                      {"host", message.host},
                      {"port", message.port}};
  if (message.request) fields.push_back({"request", to_json(*message.request)});
  if (!question.rule.empty()) fields.push_back({"rule", question.rule});
  if (!question.reason.empty()) fields.push_back({"reason", question.reason});
  if (!question.yes_lasts.empty()) fields.push_back({"yesLasts", question.yes_lasts});
  if (question.kind == Question::Kind::condition) fields.push_back({"when", question.when});
  return frame_of("question", std::move(fields));
}

std::string encode(const Withdrawn& message) { return frame_of("withdrawn", {{"id", message.id}}); }

Result<Ask> ask_in(const json::Value& message) {
  const auto text = [&](std::string_view key) { return text_of(message, key); };
  const auto kind = named<Question::Kind>(kind_names, text("kind"));
  if (!kind) return fail("the proxy asked an unknown kind of question");
  Ask ask{count_of(message, "id"),
          {*kind, text("rule"), text("reason"), text("yesLasts")},
          text("commandId"),
          text("host"),
          static_cast<std::uint16_t>(count_of(message, "port"))};
  if (const json::Value* when = message.find("when")) ask.question.when = *when;
  const json::Value* request = message.find("request");
  if (request == nullptr) return ask;
  auto headers = read_list<Field>(*request, "headers", read_field);
  if (!headers) return fail("the proxy's question has malformed headers");
  ask.request = {text_of(*request, "method"), text_of(*request, "url"), std::move(*headers)};
  return ask;
}

Answer answer_in(const json::Value& message) {
  const auto verdict = named<Answer::Verdict>(verdict_names, text_of(message, "verdict"));
  return {count_of(message, "id"), verdict.value_or(Answer::Verdict::failed), text_of(message, "reason")};
}

std::string_view name_of(Question::Kind kind) { return kind_names.at(std::to_underlying(kind)); }

std::optional<Question::Kind> read_kind(const json::Value& value) {
  return named<Question::Kind>(kind_names, read_text(value).value_or(""));
}

}  // namespace srt::control
