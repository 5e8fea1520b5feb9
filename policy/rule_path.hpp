#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/rule_glob.hpp"

namespace srt {

// A request's path as rules see it: decoded, with no query and no run of `/`.
class RequestPath {
 public:
  // Empty if servers may read the path in different ways, so that no rule could be sure of it.
  [[nodiscard]] static std::optional<RequestPath> of(std::string_view target);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  explicit RequestPath(std::string text) : text_(std::move(text)) {}

  std::string text_;
};

// For a suggested entry. A client chose the path, and must not be able to write a wildcard into the policy.
[[nodiscard]] std::string without_wildcards(std::string_view path);

// The path of a rule's entry.
class PathPattern {
 public:
  PathPattern(std::string_view written, Reading reading);

  [[nodiscard]] bool is_everything() const { return !glob_; }
  [[nodiscard]] std::vector<std::u32string> plain_parts() const {
    return glob_ ? glob_->plain_parts() : std::vector<std::u32string>(1);
  }
  [[nodiscard]] bool covers(const RequestPath& path) const {
    return !glob_ || glob_->matches(path.text(), boundaries_);
  }

 private:
  std::optional<RuleGlob> glob_;
  std::string_view boundaries_;  // What the rest of a longer path may begin with.
};

}  // namespace srt
