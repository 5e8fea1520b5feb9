#include "launcher/rules/glob.hpp"

#include <doctest/doctest.h>

#include <string>

namespace srt::launcher {
namespace {

TEST_CASE("a pattern matches whole paths") {
  struct Row {
    std::string_view why, pattern, path;
    bool want;
  };
  for (const Row& row : {
           Row{"a star takes a leading dot", "*.pem", ".a.pem", true},
           Row{"a star stays within a name", "*.pem", "d/a.pem", false},
           Row{"two stars cross slashes", "a**z", "ab/c/z", true},
           Row{"directories may be left out", "**/.env", ".env", true},
           Row{"or be many", "a/**/.env", "a/b/c/.env", true},
           Row{"but not be half a name", "**/.env", "a.env", false},
           Row{"a question mark is one character", "k?", "k\xc3\xa9", true},
           Row{"or one stray byte", "k?", "k\xff", true},
           Row{"and never a slash", "a?b", "a/b", false},
           Row{"nor is a range", "a[+-9]b", "a/b", false},
           Row{"a set has ranges and members", "[a-c_][a-c_]", "b_", true},
           Row{"there is no negation", "[!a]", "b", false},
           Row{"a backward range is text", "[z-a]*", "[z-a]", true},
           Row{"so are empty brackets", "[]*", "[]x", true},
           Row{"and braces", "{a,b}*", "a", false},
           Row{"case matters", "*.pem", "a.PEM", false},
       }) {
    INFO(row.why);
    GlobSet set;
    CHECK((set.matched(set.after(set.add(row.pattern, 1), row.path)) != 0) == row.want);
  }
}

TEST_CASE("patterns that run together keep their tags") {
  GlobSet set;
  const auto both = set.either(set.add("*.key", 1), set.add("id.*", 2, GlobSet::Case::any));
  CHECK(set.matched(set.after(both, "ID.key")) == 3);
  CHECK(set.matched(set.after(set.only(both, 2), "id.key")) == 2);
  CHECK(set.after(both, "directory/") == GlobSet::dead);
}

TEST_CASE("many stars cause no backtracking") {
  GlobSet set;
  CHECK(set.matched(set.after(set.add("*a*a*a*a*a*a*a*a*a*a*a*a*b", 1), std::string(255, 'a'))) == 0);
}

}  // namespace
}  // namespace srt::launcher
