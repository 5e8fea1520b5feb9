#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace srt {

// An HTTP header field.
struct Field {
  std::string name;  // As sent.
  std::string value;
};
using Fields = std::vector<Field>;

[[nodiscard]] bool is_token(std::string_view text);

// Some servers read `-`, `_` and `.` in a name alike, so a name that must not pass is compared in this form.
constexpr char fold(char c) { return c == '_' || c == '.' ? '-' : to_lower(c); }
[[nodiscard]] std::string folded(std::string_view name);

}  // namespace srt
