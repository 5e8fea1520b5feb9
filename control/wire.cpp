#include "control/wire.hpp"

#include <algorithm>

#include "base/frame.hpp"

namespace srt::control {

std::string frame_of(std::string_view type, json::Object fields) {
  fields.insert(fields.begin(), {{"t", type}, {"proto", protocol_version}});
  std::string frame;
  append_frame(frame, json::to_text(std::move(fields)));
  return frame;
}

Result<json::Value> decode(std::string_view payload, std::string_view sender,
                           std::initializer_list<std::string_view> types) {
  auto message = json::parse(payload);
  if (!message) return fail("the {}'s message is not JSON: {}", sender, message.error().message);
  const std::string type = text_of(*message, "t");
  if (type == "error" && sender == "proxy") return fail("{}", without_controls(text_of(*message, "message")));
  if (std::ranges::find(types, type) == types.end()) {
    return fail("the {} sent another message where {} was due", sender, *types.begin());
  }
  if (count_of(*message, "proto") != protocol_version) {
    return fail("the {} does not speak version {} of the control protocol", sender, protocol_version);
  }
  return std::move(*message);
}

std::string text_of(const json::Value& message, std::string_view key) { return std::string(message.text_at(key)); }

bool is_set(const json::Value& message, std::string_view key) {
  const auto* value = message.find(key);
  return value != nullptr && value->get<bool>() && *value->get<bool>();
}

std::uint64_t count_of(const json::Value& message, std::string_view key) {
  const auto* value = message.find(key);
  return value != nullptr ? std::max<std::int64_t>(value->integer().value_or(0), 0) : 0;
}

// Settings travel as text, so that the envelope does not count against their depth limit.
Result<json::Value> settings_of(const json::Value& message, std::string_view key) {
  auto settings = json::parse(text_of(message, key));
  if (!settings) return fail("the settings are not JSON: {}", settings.error().message);
  return std::move(*settings);
}

std::optional<std::string> read_text(const json::Value& value) {
  const auto* text = value.get<std::string>();
  return text != nullptr ? std::optional(*text) : std::nullopt;
}

json::Object fields_of(const Violation& violation) {
  return {{"kind", violation.kind},
          {"target", violation.target},
          {"reason", violation.reason},
          {"rule", violation.rule},
          {"call", violation.call}};
}

Violation violation_in(const json::Value& message) {
  const auto text = [&](std::string_view key) { return text_of(message, key); };
  return {text("kind"), text("target"), text("reason"), text("rule"), text("call")};
}

Result<Lost> lost_in(const json::Value& message) {
  if (const std::uint64_t count = count_of(message, "count")) return Lost{count};
  return fail("the proxy's message about lost violations has no count");
}

}  // namespace srt::control
