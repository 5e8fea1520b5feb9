#include "policy/control.hpp"

#include <algorithm>

#include "base/frame.hpp"

namespace srt::control {
namespace {

std::string frame_of(std::string_view type, json::Object fields) {
  fields.insert(fields.begin(), {{"t", type}, {"proto", protocol_version}});
  std::string frame;
  append_frame(frame, json::to_text(std::move(fields)));
  return frame;
}

std::string text_of(const json::Value& message, std::string_view key) {
  const auto* value = message.find(key);
  return value != nullptr && value->get<std::string>() ? *value->get<std::string>() : "";
}

bool is_set(const json::Value& message, std::string_view key) {
  const auto* value = message.find(key);
  return value != nullptr && value->get<bool>() && *value->get<bool>();
}

// Settings travel as text, so that the envelope does not count against their depth limit.
Result<json::Value> settings_of(const json::Value& message, std::string_view key) {
  auto settings = json::parse(text_of(message, key));
  if (!settings) return fail("the settings are not JSON: {}", settings.error().message);
  return std::move(*settings);
}

Result<json::Value> decode(std::string_view payload, std::string_view sender,
                           std::initializer_list<std::string_view> types) {
  auto message = json::parse(payload);
  if (!message) return fail("the {}'s message is not JSON: {}", sender, message.error().message);
  if (std::ranges::find(types, text_of(*message, "t")) == types.end()) {
    return fail("the {} sent another message where {} was due", sender, *types.begin());
  }
  const auto* version = message->find("proto");
  if (version == nullptr || version->integer() != protocol_version) {
    return fail("the {} does not speak version {} of the control protocol", sender, protocol_version);
  }
  return std::move(*message);
}

}  // namespace

std::string encode(const Attach& message) {
  json::Object fields{{"settings", json::to_text(message.settings)}, {"violations", message.wants_violations}};
  if (message.update) fields.push_back({"update", json::to_text(*message.update)});
  return frame_of("attach", std::move(fields));
}

std::string encode(const Ready& message) { return frame_of("ready", {{"caCertificate", message.ca_certificate}}); }

std::string encode(const Update& message) {
  return frame_of("update", {{"settings", json::to_text(message.settings)}});
}

std::string encode(const Violation& message) {
  return frame_of(
      "violation",
      {{"kind", message.kind}, {"target", message.target}, {"reason", message.reason}, {"rule", message.rule}});
}

std::string encode(const Lost& message) { return frame_of("lost", {{"count", message.count}}); }

Result<Attach> decode_attach(std::string_view payload) {
  auto message = decode(payload, "launcher", {"attach"});
  if (!message) return failure_of(message);
  auto settings = settings_of(*message, "settings");
  if (!settings) return failure_of(settings);
  Attach attach{.settings = std::move(*settings), .wants_violations = is_set(*message, "violations")};
  if (message->find("update") == nullptr) return attach;
  auto update = settings_of(*message, "update");
  if (!update) return failure_of(update);
  attach.update = std::move(*update);
  return attach;
}

Result<Ready> decode_ready(std::string_view payload) {
  auto message = decode(payload, "proxy", {"ready"});
  if (!message) return failure_of(message);
  return Ready{text_of(*message, "caCertificate")};
}

Result<Update> decode_update(std::string_view payload) {
  auto message = decode(payload, "launcher", {"update"});
  if (!message) return failure_of(message);
  auto settings = settings_of(*message, "settings");
  if (!settings) return failure_of(settings);
  return Update{std::move(*settings)};
}

Result<Report> decode_report(std::string_view payload) {
  auto message = decode(payload, "proxy", {"violation", "lost"});
  if (!message) return failure_of(message);
  const auto text = [&](std::string_view key) { return text_of(*message, key); };
  if (text("t") == "violation") return Violation{text("kind"), text("target"), text("reason"), text("rule")};
  const auto* field = message->find("count");
  const std::int64_t count = field != nullptr ? field->integer().value_or(0) : 0;
  if (count <= 0) return fail("the proxy's message about lost violations has no count");
  return Lost{static_cast<std::uint64_t>(count)};
}

}  // namespace srt::control
