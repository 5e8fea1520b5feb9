#include "policy/settings/regex.hpp"

#include <doctest/doctest.h>

namespace srt {
namespace {

std::string first_capture(std::string_view source, std::string_view subject) {
  const auto regex = Regex::compile(source);
  if (!regex) return regex.error().message;
  const auto matches = regex->find_all(subject).value();
  return std::string(!matches.empty() ? matches.front().first_group.value_or("<unset>") : "<no match>");
}

TEST_CASE("a regex means what it does in ECMAScript") {
  struct Row {
    std::string_view why, source, subject, want;
  };
  for (const Row& row : {
           Row{"case matters", "(a)", "A", "<no match>"},
           Row{"$ is the very end", "(a)$", "a\n", "<no match>"},
           Row{"^ is the very start", "^(b)", "a\nb", "<no match>"},
           Row{"a dot stops at CR", "=(.*)", "k=v\r\n", "v"},
           Row{"a dot takes a whole character", "(.)", "\u00e9", "\u00e9"},
           Row{"[^] is anything", "([^]+)", "a\nb", "a\nb"},
           Row{"[] is nothing", "([]|b)", "]b", "b"},
           Row{"\\s has Unicode's blanks", R"(\s(\S+))", "a\u00a0b\u00e9\u2003", "b\u00e9"},
           Row{"\\s and \\S work in a class", R"(([\s\S]+))", "a \U0001f600", "a \U0001f600"},
           Row{"a hyphen after a set is itself", R"(([\w-.]+))", "a-b.c,", "a-b.c"},
           Row{"a hyphen before a set is itself", R"(([.-\d]+))", "1-2./", "1-2."},
           Row{"there are no POSIX classes", "([[:alpha:]]+)", "x:]", ":]"},
           Row{"Perl's escapes are plain letters", R"((\A\h\K\Q))", "AhKQ", "AhKQ"},
           Row{"\\v is one character", R"((\v))", "\n\v", "\v"},
           Row{"\\u and \\x name characters", R"((\u00e9\x41))", "\u00e9A", "\u00e9A"},
           Row{"a brace that counts nothing is itself", "(a{,2}+)", "a{,2}}", "a{,2}}"},
           Row{"counted and lazy quantifiers", "(a{2,3}?)", "aaa", "aa"},
           Row{"lookbehind and named groups", R"((?<=k=)(?<v>\w+)(?!x)\k<v>)", "k=abab", "ab"},
           Row{"an unset group matches nothing", R"((a)?\1b)", "b", "<unset>"},
           Row{"bytes that are not UTF-8 are passed over", R"(k=(\w+))", "\xff k=v", "v"},
       }) {
    INFO(row.why);
    CHECK(first_capture(row.source, row.subject) == row.want);
  }
}

TEST_CASE("what ECMAScript does not compile is refused") {
  for (const std::string_view source : {"(a", "[a", "(a)\\", "*(a)", "([z-a])", "(?i)(a)", "(?P<n>a)", "(?>(a))",
                                        "(a++)", "(a{2}+)", "(*UCP)(a)", "(a)(?1)", "(?#note)(a)", "(?<n>a)(?<n>b)"}) {
    INFO(source);
    CHECK_FALSE(Regex::compile(source).has_value());
  }
}

TEST_CASE("a search goes on after a match, and still looks behind") {
  const auto matches = Regex::compile("(?<=,)(.),")->find_all(",a,b,\xff,c,").value();
  REQUIRE(matches.size() == 3);
  CHECK(matches[1].whole == "b,");
  CHECK(Regex::compile("^a|a$")
            ->find_all("ba\xff"
                       "ab")
            ->empty());
}

TEST_CASE("the size of a regex and the work of a search are bounded") {
  CHECK(Regex::compile(std::string(Regex::max_source_size, 'a')).has_value());
  CHECK(Regex::compile(std::string(Regex::max_source_size + 1, 'a')).error().message.contains("8192"));
  CHECK(Regex::compile("(a+)+$")->find_all(std::string(64, 'a') + '!').error().message.contains("limit"));
}

}  // namespace
}  // namespace srt
