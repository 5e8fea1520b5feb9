#include "policy/letter_case.hpp"

#include <unicase.h>

#include <map>

#include "base/text.hpp"

namespace srt {
namespace {

constexpr char32_t end_of_cased_planes = 0x20000;

// The library maps only forwards, and a letter may have more forms than two: σ also has ς.
const std::map<char32_t, std::u32string>& other_cases() {
  static const auto by_letter = [] {
    std::map<char32_t, std::u32string> cases;
    for (char32_t each = 0x80; each < end_of_cased_planes; ++each) {
      if (const char32_t letter = caseless(each); letter != each) cases[letter] += each;
    }
    return cases;
  }();
  return by_letter;
}

}  // namespace

char32_t loosely_caseless(char32_t character) {
  if (character < 0x80) return static_cast<char32_t>(to_lower(static_cast<char>(character)));
  return uc_tolower(uc_toupper(character));
}

char32_t caseless(char32_t character) {
  const char32_t letter = loosely_caseless(character);
  return character >= 0x80 && letter < 0x80 ? character : letter;
}

std::u32string cases_of(char32_t folded, bool loosely) {
  std::u32string cases(1, folded);
  if (folded >= 0x80) {
    if (const auto found = other_cases().find(folded); found != other_cases().end()) cases += found->second;
  } else if (folded >= 'a' && folded <= 'z') {
    cases += static_cast<char32_t>(folded - 'a' + 'A');
    for (const char32_t other : {U'\u0130', U'\u0131', U'\u017f', U'\u212a'}) {
      if (loosely && loosely_caseless(other) == folded) cases += other;
    }
  }
  return cases;
}

}  // namespace srt
