#include "control/embedder_messages.hpp"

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

std::optional<Question::Kind> read_kind(const json::Value& value) {
  return named<Question::Kind>(kind_names, read_text(value).value_or(""));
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

Result<ToHost> ask_in(const json::Value& message) {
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

}  // namespace

std::string encode(const Configure& message) {
  json::Array answers;
  for (const Question::Kind kind : message.answers) answers.emplace_back(kind_names.at(std::to_underlying(kind)));
  return frame_of("configure", {{"settings", json::to_text(message.settings)},
                                {"answers", std::move(answers)},
                                {"wantsWrites", message.wants_writes}});
}

std::string encode(const Lists& message) {
  const json::Array domains(message.allowed_domains.begin(), message.allowed_domains.end());
  return frame_of("lists", {{"commandId", message.command_id}, {"allowedDomains", domains}});
}

std::string encode(const Answer& message) {
  return frame_of("answer", {{"id", message.id},
                             {"verdict", verdict_names.at(std::to_underlying(message.verdict))},
                             {"reason", message.reason}});
}

std::string encode(const Done& message) { return frame_of("done", {{"error", message.error}}); }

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

std::string encode(const Attributed& message) {
  json::Object fields = fields_of(message.violation);
  fields.push_back({"commandId", message.command_id});
  return frame_of("violation", std::move(fields));
}

std::string encode(const Ended& message) {
  return frame_of("ended", {{"id", message.id}, {"commandId", message.command_id}});
}

Result<FromHost> decode_from_host(std::string_view payload) {
  auto message = decode(payload, "host", {"configure", "update", "lists", "answer"});
  if (!message) return failure_of(message);
  const auto text = [&](std::string_view key) { return text_of(*message, key); };
  if (text("t") == "answer") {
    const auto verdict = named<Answer::Verdict>(verdict_names, text("verdict"));
    return Answer{count_of(*message, "id"), verdict.value_or(Answer::Verdict::failed), text("reason")};
  }
  if (text("t") == "lists") {
    auto domains = read_list<std::string>(*message, "allowedDomains", read_text);
    if (!domains) return fail("the host's allowedDomains is not a list of strings");
    return Lists{text("commandId"), std::move(*domains)};
  }
  auto settings = settings_of(*message, "settings");
  if (!settings) return failure_of(settings);
  if (text("t") == "update") return Update{std::move(*settings)};
  auto answers = read_list<Question::Kind>(*message, "answers", read_kind);
  if (!answers) return fail("the host's answers is not a list of kinds of question");
  return Configure{std::move(*settings), std::move(*answers), is_set(*message, "wantsWrites")};
}

Result<ToHost> decode_to_host(std::string_view payload) {
  auto message = decode(payload, "proxy", {"done", "question", "withdrawn", "violation", "lost", "ended"});
  if (!message) return failure_of(message);
  const auto text = [&](std::string_view key) { return text_of(*message, key); };
  const std::string type = text("t");
  if (type == "done") return Done{text("error")};
  if (type == "question") return ask_in(*message);
  if (type == "withdrawn") return Withdrawn{count_of(*message, "id")};
  if (type == "violation") return Attributed{text("commandId"), violation_in(*message)};
  if (type == "ended") return Ended{count_of(*message, "id"), text("commandId")};
  auto lost = lost_in(*message);
  return lost ? Result<ToHost>(*lost) : failure_of(lost);
}

}  // namespace srt::control
