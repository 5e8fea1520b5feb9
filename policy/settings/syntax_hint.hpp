#pragma once

#include <string_view>

#include "base/json.hpp"

namespace srt {

enum class Syntax : bool { json, yaml };

// Advice on the usual slip behind a syntax error in `text`; empty if it shows none.
[[nodiscard]] std::string_view syntax_hint(std::string_view text, const json::SyntaxError& error, Syntax syntax);

}  // namespace srt
