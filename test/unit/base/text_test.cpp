#include "base/text.hpp"

#include <doctest/doctest.h>

namespace srt {
namespace {

TEST_CASE("only ASCII letters have a case") {
  CHECK(lowered("AZ@[\u00c9") == "az@[\u00c9");
  CHECK(equal_ignoring_case("Host", "hOST"));
  CHECK_FALSE(equal_ignoring_case("[", "{"));
  CHECK_FALSE(equal_ignoring_case("Host", "Hosts"));
  CHECK(starts_with_ignoring_case("HTTP://a", "http://"));
  CHECK_FALSE(starts_with_ignoring_case("HTTP", "http://"));
}

TEST_CASE("trimming removes blanks from the ends only") {
  CHECK(trimmed(" \ta b\t ") == "a b");
  CHECK(trimmed(" \t ").empty());
  CHECK(trimmed("/a/ ", "/") == "a/ ");
}

TEST_CASE("take_until consumes the separator, or everything") {
  std::string_view text = "a.b";
  CHECK(take_until(text, '.') == "a");
  CHECK(text == "b");
  CHECK(take_until(text, '.') == "b");
  CHECK(text.empty());
}

TEST_CASE("splitting keeps empty parts") {
  using Parts = std::vector<std::string_view>;
  CHECK(split("", ',') == Parts{""});
  CHECK(split(",a,,b,", ',') == Parts{"", "a", "", "b", ""});
}

TEST_CASE("an unsigned number is digits alone") {
  CHECK(parse_unsigned("007") == 7);
  CHECK(parse_unsigned("fF", 16) == 255);
  CHECK(parse_unsigned("18446744073709551615") == UINT64_MAX);
  for (const std::string_view text : {"", "+1", "-1", " 1", "1 ", "1.0", "0x1", "18446744073709551616"}) {
    INFO(text);
    CHECK_FALSE(parse_unsigned(text));
  }
  CHECK_FALSE(parse_unsigned("0x1", 16));
}

}  // namespace
}  // namespace srt
