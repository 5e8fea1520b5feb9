#include "policy/control.hpp"

#include "base/frame.hpp"

namespace srt::control {
namespace {

std::string frame_of(std::string_view type, json::Member field) {
  std::string frame;
  append_frame(frame, json::to_text(json::Object{{"t", type}, {"proto", protocol_version}, std::move(field)}));
  return frame;
}

std::string_view text_of(const json::Value& message, std::string_view key) {
  const auto* value = message.find(key);
  return value != nullptr && value->get<std::string>() ? std::string_view(*value->get<std::string>()) : "";
}

Result<json::Value> decode(std::string_view payload, std::string_view type, std::string_view sender) {
  auto message = json::parse(payload);
  if (!message) return fail("the {}'s message is not JSON: {}", sender, message.error().message);
  if (text_of(*message, "t") != type) return fail("the {}'s first message must be {}", sender, type);
  const auto* version = message->find("proto");
  if (version == nullptr || version->integer() != protocol_version) {
    return fail("the {} does not speak version {} of the control protocol", sender, protocol_version);
  }
  return std::move(*message);
}

}  // namespace

// The settings travel as text, so that the envelope does not count against their depth limit.
std::string encode(const Attach& message) { return frame_of("attach", {"settings", json::to_text(message.settings)}); }

std::string encode(const Ready& message) { return frame_of("ready", {"caCertificate", message.ca_certificate}); }

Result<Attach> decode_attach(std::string_view payload) {
  auto message = decode(payload, "attach", "launcher");
  if (!message) return failure_of(message);
  auto settings = json::parse(text_of(*message, "settings"));
  if (!settings) return fail("the settings are not JSON: {}", settings.error().message);
  return Attach{std::move(*settings)};
}

Result<Ready> decode_ready(std::string_view payload) {
  auto message = decode(payload, "ready", "proxy");
  if (!message) return failure_of(message);
  return Ready{std::string(text_of(*message, "caCertificate"))};
}

}  // namespace srt::control
