#pragma once

#include <optional>
#include <string>
#include <vector>

#include "control/launcher_messages.hpp"

// What the messages of the control channels are made of.
namespace srt::control {

[[nodiscard]] std::string frame_of(std::string_view type, json::Object fields);
// Checks the version, and that the type is one of `types`.
[[nodiscard]] Result<json::Value> decode(std::string_view payload, std::string_view sender,
                                         std::initializer_list<std::string_view> types);

// A member that is absent or of another type is empty, false or 0.
[[nodiscard]] std::string text_of(const json::Value& message, std::string_view key);
[[nodiscard]] bool is_set(const json::Value& message, std::string_view key);
[[nodiscard]] std::uint64_t count_of(const json::Value& message, std::string_view key);

[[nodiscard]] Result<json::Value> settings_of(const json::Value& message, std::string_view key);
[[nodiscard]] std::optional<std::string> read_text(const json::Value& value);
[[nodiscard]] json::Object fields_of(const Violation& violation);
[[nodiscard]] Violation violation_in(const json::Value& message);
[[nodiscard]] Result<Lost> lost_in(const json::Value& message);

// Empty if the member is no list, or `read` refuses an item.
template <class T>
std::optional<std::vector<T>> read_list(const json::Value& object, std::string_view key, const auto& read) {
  const auto* member = object.find(key);
  if (member == nullptr || member->get<json::Array>() == nullptr) return std::nullopt;
  std::vector<T> items;
  for (const json::Value& value : *member->get<json::Array>()) {
    std::optional<T> item = read(value);
    if (!item) return std::nullopt;
    items.push_back(std::move(*item));
  }
  return items;
}

}  // namespace srt::control
