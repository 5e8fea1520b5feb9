#include "test/unit/proxy/fakes.hpp"

#include <fstream>

namespace srt::fake {

std::unique_ptr<Sandbox> GateRig::attach() {
  std::vector<std::string> warnings;
  control::Attach message;
  message.command_id = "build";
  message.settings = json::parse(R"({"network":{"allowedDomains":[],"deniedDomains":[]}})").value();
  message.inherits = true;
  auto attached = Sandbox::create(std::move(message), 1000, *configuration, warnings);
  REQUIRE_MESSAGE(attached, attached.error().message);
  (*attached)->on_violation([this](const Violation& violation) { violations.push_back(violation.line()); });
  return std::move(*attached);
}

Lines GateRig::audit_lines(std::initializer_list<std::string_view> names) {
  audit.reset();
  Lines lines;
  std::ifstream file(audit_path);
  for (std::string text; std::getline(file, text);) {
    const json::Value line = json::parse(text).value();
    std::string& shown = lines.emplace_back();
    for (const std::string_view name : names) {
      const json::Value* value = line.find(name);
      shown.append(shown.empty() ? "" : " ").append(value != nullptr ? json::to_text(*value) : "-");
    }
    std::erase(shown, '"');
  }
  return lines;
}

}  // namespace srt::fake
