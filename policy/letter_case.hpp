#pragma once

#include <string>

namespace srt {

// The same character for every case of one letter. No letter outside ASCII shares one with a letter inside it.
[[nodiscard]] char32_t caseless(char32_t character);

// As above, and the four letters that Unicode's case mappings lead into ASCII (U+0130, U+0131, U+017F and U+212A)
// become `i`, `i`, `s` and `k`.
[[nodiscard]] char32_t loosely_caseless(char32_t character);

// `folded`, then every other character that caseless() turns into it, or loosely_caseless() if `loosely`.
[[nodiscard]] std::u32string cases_of(char32_t folded, bool loosely);

}  // namespace srt
