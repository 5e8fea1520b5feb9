#include "control/attribution.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/json.hpp"
#include "base/utf8.hpp"
#include "policy/timestamp.hpp"

namespace srt {
namespace {

constexpr std::size_t max_key_characters = 100;

}  // namespace

std::string Attribution::key_of(std::string_view name) {
  std::string_view rest = name;
  for (std::size_t count = 0; count < max_key_characters && !rest.empty(); ++count) take_code_point(rest);
  return std::string(name.substr(0, name.size() - rest.size()));
}

Attribution Attribution::of(std::string_view command, const std::optional<std::string>& id,
                            const std::optional<std::string>& text) {
  return {key_of(id ? *id : command), std::string(text ? *text : command)};
}

bool is_ignored(const Violation& violation, const Attribution& command, const IgnoreLists& lists) {
  const std::string subject = violation.call.empty() ? violation.line() : violation.target;
  return std::ranges::any_of(lists, [&](const auto& list) {
    return (list.first == "*" || command.text.contains(list.first)) &&
           std::ranges::any_of(list.second, [&](const std::string& item) { return subject.contains(item); });
  });
}

std::string annotation_of(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return lines.empty() ? "" : fmt::format("\n<sandbox_violations>\n{}</sandbox_violations>", text);
}

std::string ViolationRecord::json_line() const {
  const json::Object fields{
      {"time", timestamp(time)},    {"kind", violation.kind},
      {"target", violation.target}, {"rule", violation.rule.empty() ? json::Value() : json::Value(violation.rule)},
      {"line", violation.line()},   {"commandId", command.key},
      {"command", command.text}};
  return json::to_text(fields) + '\n';
}

}  // namespace srt
