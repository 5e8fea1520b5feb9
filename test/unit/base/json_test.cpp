#include "base/json.hpp"

#include <doctest/doctest.h>

#include <limits>

namespace srt {
namespace {

using namespace std::string_view_literals;

TEST_CASE("JSON is written back compactly with its meaning kept") {
  struct Row {
    std::string_view why, input, want;
  };
  for (const Row& row : {
           Row{"keys keep their order", R"( {"b": 1, "a": [true, null]} )", R"({"b":1,"a":[true,null]})"},
           Row{"one key may be in two objects", R"({"a":{"a":{}}})", R"({"a":{"a":{}}})"},
           Row{"the empty key is a key", R"({"":[]})", R"({"":[]})"},
           Row{"numbers take their shortest form", "[3.0,-0.5,1e3]", "[3,-0.5,1000]"},
           Row{"a surrogate pair is one character", R"("\ud83d\ude00")", "\"\U0001f600\""},
           Row{"an escaped NUL survives", R"("a\u0000b")", R"("a\u0000b")"},
           Row{"no kind of line break is written raw", R"("\n\u0085\u2028")", R"("\u000a\u0085\u2028")"},
           Row{"quotes and backslashes are escaped", R"("\"\\\/")", R"("\"\\/")"},
       }) {
    INFO(row.why);
    const auto value = json::parse(row.input);
    CHECK((value ? json::to_text(*value) : value.error().message) == row.want);
  }
}

TEST_CASE("what is not strict JSON is refused with its line and key") {
  struct Row {
    std::string_view why, input;
    std::size_t line;
    std::string_view key;
  };
  for (const Row& row : {
           Row{"nothing", "", 1, ""},
           Row{"a trailing comma", "{\"a\": [1,\n]}", 2, "a.1"},
           Row{"a comment", "{\n// note\n}", 2, ""},
           Row{"a second value", "{}\n{}", 2, ""},
           Row{"a repeated key", "{\"a\": {\"b\": 1,\n\"b\": 2}}", 2, "a.b"},
           Row{"a key repeated through an escape", R"({"a": 1, "\u0061": 2})", 1, "a"},
           Row{"a NUL that would hide the rest", "{}\n\0x"sv, 2, ""},
           Row{"a lone surrogate", R"(["\ud83d"])", 1, "0"},
           Row{"Latin-1", "[\"\xe9\"]", 1, "0"},
           Row{"a line break in a string", "[\"a\nb\"]", 1, "0"},
           Row{"a number beyond a double", "[1e999]", 1, "0"},
           Row{"a leading zero", "010", 1, ""},
       }) {
    INFO(row.why);
    const auto value = json::parse(row.input);
    REQUIRE_FALSE(value.has_value());
    CHECK(value.error().line == row.line);
    CHECK(value.error().key == row.key);
  }
}

TEST_CASE("a JSON syntax error does not quote the input") {
  for (const std::string_view input :
       {R"(["hunter2)", R"(["hunter2\q"])", R"(["a" "hunter2"])", R"(["x - hunter2" x])"}) {
    INFO(input);
    CHECK_FALSE(json::parse(input).error().message.contains("hunter2"));
  }
}

TEST_CASE("JSON nests up to the limit and no further") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(json::parse(nested(json::max_depth)).has_value());
  CHECK(json::parse(nested(json::max_depth + 1)).error().message == "nested more than 64 levels deep");
}

TEST_CASE("only a whole number that a double holds exactly is an integer") {
  CHECK(json::Value(3.0).integer() == 3);
  CHECK(json::Value(-7).integer() == -7);
  CHECK_FALSE(json::Value(3.5).integer());
  CHECK_FALSE(json::Value(0x1p53).integer());
  CHECK_FALSE(json::Value("3").integer());
  CHECK_FALSE(json::Value(true).integer());
}

TEST_CASE("members are found in objects only") {
  const json::Value object = json::Object{{"a", 1}};
  CHECK(object.find("a")->integer() == 1);
  CHECK(object.find("A") == nullptr);
  CHECK(json::Value("a").find("a") == nullptr);
}

TEST_CASE("values that JSON cannot hold are still written as JSON") {
  CHECK(json::to_text("a\xff") == "\"a\ufffd\"");
  CHECK(json::to_text(std::numeric_limits<double>::infinity()) == "null");
}

}  // namespace
}  // namespace srt
