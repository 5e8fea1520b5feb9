#include "policy/control.hpp"

#include "base/frame.hpp"

namespace srt::control {

// The settings travel as text, so that the envelope does not count against their depth limit.
std::string encode(const Attach& message) {
  const json::Object fields = {
      {"t", "attach"}, {"proto", protocol_version}, {"settings", json::to_text(message.settings)}};
  std::string frame;
  append_frame(frame, json::to_text(fields));
  return frame;
}

Result<Attach> decode_attach(std::string_view payload) {
  const auto message = json::parse(payload);
  if (!message) return fail("the message is not JSON: {}", message.error().message);
  const auto text_of = [&](std::string_view key) {
    const auto* value = message->find(key);
    return value != nullptr && value->get<std::string>() ? std::string_view(*value->get<std::string>()) : "";
  };
  if (text_of("t") != "attach") return fail("the first message must be attach");
  const auto* version = message->find("proto");
  if (version == nullptr || version->integer() != protocol_version) {
    return fail("the launcher does not speak version {} of the control protocol", protocol_version);
  }
  auto settings = json::parse(text_of("settings"));
  if (!settings) return fail("the settings are not JSON: {}", settings.error().message);
  return Attach{std::move(*settings)};
}

}  // namespace srt::control
