#include "control/questions.hpp"

#include <algorithm>
#include <array>

#include "base/base64.hpp"
#include "control/wire.hpp"

namespace srt::control {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>({"host", "rule", "condition", "request"});
constexpr auto about_names = std::to_array<std::string_view>({"request", "unlisted", "address", "tunnel"});
constexpr auto verdict_names = std::to_array<std::string_view>({"failed", "no", "yes"});

template <class Enum>
std::optional<Enum> named(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<Enum>(found - names.begin())) : std::nullopt;
}

std::optional<Field> read_field(const json::Value& value) {
  const auto* pair = value.get<json::Array>();
  if (pair == nullptr || pair->size() != 2) return std::nullopt;
  auto name = read_text(pair->front());
  auto text = read_text(pair->back());
  return name && text ? std::optional(Field{std::move(*name), std::move(*text)}) : std::nullopt;
}

json::Array pairs_of(const Fields& fields) {
  json::Array pairs;
  for (const auto& [name, value] : fields) pairs.emplace_back(json::Array{name, value});
  return pairs;
}

json::Object to_json(const Ask::Request& request) {
  return {{"method", request.method},
          {"url", request.url},
          {"headers", pairs_of(request.headers)},
          {"target", request.target},
          {"serverName", request.server_name},
          {"terminated", request.is_terminated},
          {"hasBody", request.has_body},
          {"write", request.is_write}};
}

// False if it is there, and malformed.
template <class T>
bool read_optional_list(const json::Value& message, std::string_view key, const auto& read, std::vector<T>& list) {
  auto items = read_list<T>(message, key, read);
  if (items) list = std::move(*items);
  return items || message.find(key) == nullptr;
}

}  // namespace

std::string encode(const Answer& message) {
  json::Object fields{{"id", message.id},
                      {"verdict", verdict_names.at(std::to_underlying(message.verdict))},
                      {"reason", message.reason}};
  const auto& removed = message.remove_headers;
  if (message.status != 0) fields.push_back({"status", message.status});
  if (!removed.empty()) fields.push_back({"removeHeaders", json::Array(removed.begin(), removed.end())});
  if (!message.set_headers.empty()) fields.push_back({"setHeaders", pairs_of(message.set_headers)});
  if (message.wants_response) fields.push_back({"wantsResponse", true});
  return frame_of("answer", std::move(fields));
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
  if (question.kind == Question::Kind::rule)
    fields.push_back({"about", about_names.at(std::to_underlying(question.about))});
  if (question.kind == Question::Kind::condition) fields.push_back({"when", question.when});
  return frame_of("question", std::move(fields));
}

std::string encode(const Withdrawn& message) { return frame_of("withdrawn", {{"id", message.id}}); }

std::string encode(const Read& message) { return frame_of("read", {{"id", message.id}}); }

std::string encode(const Piece& message) {
  return frame_of("piece", {{"id", message.id}, {"bytes", base64::encode(message.bytes)}});
}

std::string encode(const Response& message) {
  return frame_of("response", {{"id", message.id}, {"status", message.status}, {"headers", pairs_of(message.headers)}});
}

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
  if (const auto about = named<Question::About>(about_names, text("about"))) ask.question.about = *about;
  const json::Value* request = message.find("request");
  if (request == nullptr) return ask;
  auto headers = read_list<Field>(*request, "headers", read_field);
  if (!headers) return fail("the proxy's question has malformed headers");
  ask.request = {text_of(*request, "method"), text_of(*request, "url"),        std::move(*headers),
                 text_of(*request, "target"), text_of(*request, "serverName"), is_set(*request, "terminated"),
                 is_set(*request, "hasBody"), is_set(*request, "write")};
  return ask;
}

Answer answer_in(const json::Value& message) {
  const auto verdict = named<Answer::Verdict>(verdict_names, text_of(message, "verdict"));
  Answer answer{count_of(message, "id"), verdict.value_or(Answer::Verdict::failed), text_of(message, "reason")};
  if (const std::uint64_t status = count_of(message, "status"); status >= 400 && status <= 599)
    answer.status = static_cast<int>(status);
  answer.wants_response = is_set(message, "wantsResponse");
  if (!read_optional_list(message, "removeHeaders", read_text, answer.remove_headers) ||
      !read_optional_list(message, "setHeaders", read_field, answer.set_headers))
    answer.verdict = Answer::Verdict::failed;
  return answer;
}

Result<Piece> piece_in(const json::Value& message) {
  auto bytes = base64::decode(text_of(message, "bytes"));
  if (!bytes) return fail("the proxy's piece of a body is not base64");
  return Piece{count_of(message, "id"), std::move(*bytes)};
}

Result<Response> response_in(const json::Value& message) {
  auto headers = read_list<Field>(message, "headers", read_field);
  if (!headers) return fail("the proxy's response has malformed headers");
  return Response{count_of(message, "id"), static_cast<int>(count_of(message, "status")), std::move(*headers)};
}

std::string_view name_of(Question::Kind kind) { return kind_names.at(std::to_underlying(kind)); }

std::optional<Question::Kind> read_kind(const json::Value& value) {
  return named<Question::Kind>(kind_names, read_text(value).value_or(""));
}

}  // namespace srt::control
