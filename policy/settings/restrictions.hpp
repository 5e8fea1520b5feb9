#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "base/json.hpp"

// Tells an unknown key that was meant to restrict something, and so must not be ignored, from one of a newer version.
namespace srt::schema {

// The unknown keys of one object.
class UnknownKeys {
 public:
  // Both must outlive this.
  UnknownKeys(const json::Value& object, std::span<const std::string_view> known);

  // What to write, if ignoring `member` would lose a restriction.
  [[nodiscard]] std::optional<std::string> lost_restriction(const json::Member& member) const;

 private:
  [[nodiscard]] bool knows(std::string_view key) const;
  [[nodiscard]] std::optional<std::string> by_name(const json::Member& member) const;
  [[nodiscard]] std::optional<std::string> by_content(const json::Value& value) const;

  std::span<const std::string_view> known_;
  std::set<std::string_view> in_effect_;  // The keys that the object has, at or below known ones.
};

// Where `key` belongs, if it is exactly that of a deny list.
[[nodiscard]] std::optional<std::string> misplaced_deny_list(std::string_view key);

}  // namespace srt::schema
