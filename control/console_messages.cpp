#include "control/console_messages.hpp"

#include "base/format.hpp"
#include "control/wire.hpp"

namespace srt::control {

std::string console_prefix(std::uint32_t user) { return fmt::format("srt-console/{}/", user); }

json::Object SandboxFacts::to_json() const {
  const auto list = [](const std::vector<std::string>& hosts) { return json::Array(hosts.begin(), hosts.end()); };
  return {{"id", id},     {"command", command},   {"directory", directory},       {"settingsFile", settings_file},
          {"asks", asks}, {"added", list(added)}, {"withdrawn", list(withdrawn)}, {"waiting", list(waiting)}};
}

std::string encode(const SandboxFacts& message) {
  json::Object fields = message.to_json();
  fields.push_back({"masksLackHosts", message.masks_lack_hosts});
  return frame_of("sandbox", std::move(fields));
}

std::string encode(const HostChange& message) {
  return frame_of(message.allows ? "allow" : "withdraw", {{"host", message.host}});
}

Result<FromConsole> decode_from_console(std::string_view payload) {
  auto message = decode(payload, "launcher", {"sandbox", "question", "withdrawn", "violation", "done"});
  if (!message) return failure_of(message);
  const auto text = [&](std::string_view key) { return text_of(*message, key); };
  const auto list = [&](std::string_view key) {
    return read_list<std::string>(*message, key, read_text).value_or(std::vector<std::string>());
  };
  const std::string type = text("t");
  if (type == "question") return ask_in(*message);
  if (type == "withdrawn") return Withdrawn{count_of(*message, "id")};
  if (type == "violation") return violation_in(*message);
  if (type == "done") return Done{text("error")};
  return SandboxFacts{count_of(*message, "id"), text("command"),          text("directory"),
                      text("settingsFile"),     is_set(*message, "asks"), list("added"),
                      list("withdrawn"),        list("waiting"),          is_set(*message, "masksLackHosts")};
}

Result<ToConsole> decode_to_console(std::string_view payload) {
  auto message = decode(payload, "client", {"answer", "allow", "withdraw"});
  if (!message) return failure_of(message);
  const std::string type = text_of(*message, "t");
  if (type == "answer") return answer_in(*message);
  return HostChange{text_of(*message, "host"), type == "allow"};
}

std::optional<Destination> destination_of(const Ask& question) {
  auto host = Host::parse(question.host);
  return host ? std::optional(Destination{std::move(*host), question.port}) : std::nullopt;
}

}  // namespace srt::control
