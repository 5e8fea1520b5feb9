#pragma once

#include <string_view>

namespace srt {

enum class Syntax : bool { json, yaml };

// Advice on the usual slip behind a syntax error on line `number` of `text`; empty if that line shows none.
[[nodiscard]] std::string_view syntax_hint(std::string_view text, std::size_t number, Syntax syntax);

}  // namespace srt
