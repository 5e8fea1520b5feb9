#include "policy/rule_glob.hpp"

#include <doctest/doctest.h>

#include <random>
#include <string>

#include "base/text.hpp"
#include "policy/letter_case.hpp"

using namespace srt;

namespace {

// Tries every way, straight from the definition. The only class that it knows is `[a-b]`.
bool naive(std::string_view pattern, std::string_view text, bool broad, char before = '/') {
  if (pattern.empty()) return text.empty() || text.front() == '.';
  if (pattern.front() == '*') {
    const auto stars = std::min(pattern.size(), pattern.find_first_not_of('*'));
    const auto rest = pattern.substr(stars);
    const bool segments = stars > 1 && rest.starts_with('/') && (broad || before == '/');
    if (segments && naive(rest.substr(1), text, broad)) return true;
    for (;; text.remove_prefix(1)) {
      if (naive(rest, text, broad, '*')) return true;
      if (text.empty() || (text.front() == '/' && stars == 1 && !broad)) return false;
    }
  }
  if (text.empty()) return false;
  const char wanted = pattern.front();
  const char got = to_lower(text.front());
  const bool fits = wanted == '?' ? broad || got != '/' : wanted == '[' ? got == 'a' || got == 'b' : wanted == got;
  return fits && naive(pattern.substr(wanted == '[' ? 5 : 1), text.substr(1), broad, wanted);
}

std::string random_text(std::mt19937& random, std::initializer_list<const char*> pieces) {
  std::string text;
  for (auto count = random() % 8; count > 0; --count) text += std::data(pieces)[random() % pieces.size()];
  return text;
}

}  // namespace

TEST_CASE("a glob matches by its reading") {
  struct Row {
    std::string_view why, pattern, text;
    bool narrow, broad;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"a star may be empty", "/a*", "/a", true, true},
           {"a star crosses a slash only when broad", "/*.txt", "/a/b.txt", false, true},
           {"so does a question mark", "/a?b", "/a/b", false, true},
           {"so does a class", "/a[.-0]b", "/a/b", false, true},
           {"two stars cross slashes", "/a**z", "/a/b/z", true, true},
           {"no segments", "/a/**/z", "/a/z", true, true},
           {"several segments", "/a/**/z", "/a/b/c/z", true, true},
           {"segments are whole", "/a/**/z", "/a/bz", false, false},
           {"stars within a segment are in doubt", "/a**/z", "/az", false, true},
           {"a character is not a byte", "/?", "/é", true, true},
           {"a class ignores case", "/[A-C][x-z]", "/bY", true, true},
           {"a class is not negated", "/[!a]", "/b", false, false},
           {"a last dash is a member", "/[a-]", "/-", true, true},
           {"an open class is text", "/[a", "/[a", true, true},
           {"an empty class is text", "/a[]", "/a[]", true, true},
           {"an escaped bracket is text", "/%5Bid%5D", "/[id]", true, true},
           {"an escaped star is no wildcard", "/%2A", "/a", false, false},
           {"case is ignored beyond ASCII", "/ÉДΣĀ", "/éдςā", true, true},
           {"neighbouring letters stay apart", "/ā", "/Ă", false, false},
           {"a long s is in doubt", "/secret", "/ſecret", false, true},
           {"so is the Kelvin sign", "/key", "/\u212aey", false, true},
       }) {
    INFO(std::string(row.why));
    CHECK(RuleGlob(row.pattern, Reading::narrow).matches(row.text) == row.narrow);
    CHECK(RuleGlob(row.pattern, Reading::broad).matches(row.text) == row.broad);
  }
}

TEST_CASE("a glob agrees with a matcher that tries every way") {
  std::mt19937 random(20'240'229);
  int matched = 0;
  for (int round = 0; round < 40'000; ++round) {
    const auto pattern = random_text(random, {"a", "b", "/", ".", "*", "**", "**/", "?", "[a-b]"});
    const auto text = random_text(random, {"a", "B", "c", "/", "."});
    const bool broad = round % 2 == 0;
    const bool want = naive(pattern, text, broad);
    INFO(pattern, " on ", text, ", broad: ", broad);
    REQUIRE(RuleGlob(pattern, broad ? Reading::broad : Reading::narrow).matches(text, ".") == want);
    matched += want ? 1 : 0;
  }
  CHECK(matched > 2'000);
}

TEST_CASE("a glob finishes on a text that backtracking never would") {
  std::string pattern;
  for (int count = 0; count < 40; ++count) pattern += "*a";
  const RuleGlob glob(pattern + "b", Reading::broad);
  const std::string text(16'000, 'a');
  CHECK_FALSE(glob.matches(text));
  CHECK(glob.matches(text + "b"));
}

TEST_CASE("the cases of a letter are exactly the characters that fold to it") {
  for (const bool loosely : {false, true}) {
    const auto fold = loosely ? loosely_caseless : caseless;
    for (char32_t character = 0; character < 0x20000; ++character) {
      const std::u32string cases = cases_of(fold(character), loosely);
      const auto folds_alike = [&](char32_t each) { return fold(each) == fold(character); };
      if (!cases.contains(character) || !std::ranges::all_of(cases, folds_alike)) FAIL(static_cast<int>(character));
    }
  }
}
