#include "control/embedder_messages.hpp"

#include "control/wire.hpp"

namespace srt::control {

std::string encode(const Configure& message) {
  json::Array answers;
  for (const Question::Kind kind : message.answers) answers.emplace_back(name_of(kind));
  return frame_of("configure", {{"settings", json::to_text(message.settings)},
                                {"answers", std::move(answers)},
                                {"wantsWrites", message.wants_writes},
                                {"directory", message.directory}});
}

std::string encode(const Lists& message) {
  const json::Array domains(message.allowed_domains.begin(), message.allowed_domains.end());
  return frame_of("lists", {{"commandId", message.command_id}, {"allowedDomains", domains}});
}

std::string encode(const Attributed& message) {
  json::Object fields = fields_of(message.violation);
  fields.push_back({"commandId", message.command_id});
  return frame_of("violation", std::move(fields));
}

std::string encode(const Ended& message) {
  return frame_of("ended", {{"id", message.id}, {"commandId", message.command_id}});
}

Result<FromHost> decode_from_host(std::string_view payload) {
  auto message = decode(payload, "host", {"configure", "update", "lists", "answer", "read"});
  if (!message) return failure_of(message);
  const auto text = [&](std::string_view key) { return text_of(*message, key); };
  if (text("t") == "answer") return answer_in(*message);
  if (text("t") == "read") return Read{count_of(*message, "id")};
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
  return Configure{std::move(*settings), std::move(*answers), is_set(*message, "wantsWrites"), text("directory")};
}

Result<ToHost> decode_to_host(std::string_view payload) {
  auto message =
      decode(payload, "proxy", {"done", "question", "withdrawn", "violation", "lost", "ended", "piece", "response"});
  if (!message) return failure_of(message);
  const auto text = [&](std::string_view key) { return text_of(*message, key); };
  const std::string type = text("t");
  if (type == "done") return Done{text("error")};
  if (type == "question") return ask_in(*message);
  if (type == "piece") return piece_in(*message);
  if (type == "response") return response_in(*message);
  if (type == "withdrawn") return Withdrawn{count_of(*message, "id")};
  if (type == "violation") return Attributed{text("commandId"), violation_in(*message)};
  if (type == "ended") return Ended{count_of(*message, "id"), text("commandId")};
  auto lost = lost_in(*message);
  return lost ? Result<ToHost>(*lost) : failure_of(lost);
}

}  // namespace srt::control
