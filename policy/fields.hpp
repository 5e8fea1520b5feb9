#pragma once

#include <algorithm>
#include <array>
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

// Those that belong to one connection, and the framing, which is written afresh for the next.
inline constexpr std::array<std::string_view, 10> hop_by_hop_fields = {
    "connection",          "content-length",   "keep-alive", "proxy-authenticate",
    "proxy-authorization", "proxy-connection", "te",         "trailer",
    "transfer-encoding",   "upgrade"};

[[nodiscard]] bool is_token(std::string_view text);
// Whether it holds what no header may: a control character other than tab.
[[nodiscard]] bool has_control(std::string_view text);

// Some servers read `-`, `_` and `.` in a name alike, so a name that must not pass is compared in this form.
constexpr char fold(char c) { return c == '_' || c == '.' ? '-' : to_lower(c); }
constexpr bool equal_folded(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, {}, fold, fold); }
[[nodiscard]] std::string folded(std::string_view name);

}  // namespace srt
