#include <doctest/doctest.h>

#include "policy/settings/load.hpp"

namespace srt {
namespace {

using namespace std::string_view_literals;

// The document as JSON, or the error.
std::string outcome(std::string_view bytes, std::string_view name) {
  const auto loaded = parse_settings(bytes, name, Program::proxy);
  return loaded ? json::to_text(loaded->document) : loaded.error().message;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST_CASE("the way an editor saved a file makes no difference") {
  constexpr std::string_view want = "{\"network\":{},\"x\":\"\u00e9\U0001f600\"}";
  struct Row {
    std::string name, narrow;
    std::u16string wide;
  };
  for (const Row& row : {
           Row{"s.json", "{\"network\": {},\r\n\"x\": \"\u00e9\U0001f600\"}\r\n",
               u"{\"network\": {},\r\n\"x\": \"\u00e9\U0001f600\"}\r\n"},
           Row{"s.yaml", "network: {}\r\nx: \u00e9\U0001f600\r\n", u"network: {}\r\nx: \u00e9\U0001f600\r\n"},
           Row{"S.YML", "network: {}\rx: \u00e9\U0001f600", u"network: {}\rx: \u00e9\U0001f600"},
       }) {
    INFO(row.name);
    CHECK(outcome(row.narrow, row.name) == want);
    CHECK(outcome("\ufeff" + row.narrow, row.name) == want);
    for (const bool big_endian : {false, true}) {
      CHECK(outcome(utf16(row.wide, big_endian), row.name) == want);
      CHECK(outcome(utf16(u"\ufeff" + row.wide, big_endian), row.name) == want);
    }
  }
}

TEST_CASE("a YAML value has the type that it is written in") {
  struct Row {
    std::string_view why, yaml, want;
  };
  for (const Row& row : {
           Row{"booleans and null", "[true, False, ~, null]", "[true,false,null,null]"},
           Row{"quotes make a string", R"(["true", '3', "null", "~"])", R"(["true","3","null","~"])"},
           Row{"so does the str tag", "!!str 3", R"("3")"},
           Row{"yes and no are words", "[yes, off]", R"(["yes","off"])"},
           Row{"numbers are JSON's", "[3, -1.5, 1e2]", "[3,-1.5,100]"},
           Row{"nothing is octal or hex", "[010, 0x10]", R"(["010","0x10"])"},
           Row{"addresses and paths need no quotes", "[10.0.0.1, ~/.ssh, a.com:443]",
               R"(["10.0.0.1","~/.ssh","a.com:443"])"},
           Row{"a key is always a string", "{443: a}", R"({"443":"a"})"},
           Row{"a block scalar", "|\n  3\n", R"("3\u000a")"},
           Row{"comments and an end mark", "a # b\n...\n# c\n", R"("a")"},
       }) {
    INFO(row.why);
    CHECK(outcome(fmt::format("---\nnetwork: {{}}\nx: {}", row.yaml), "s.yaml") ==
          fmt::format(R"({{"network":{{}},"x":{}}})", row.want));
  }
}

TEST_CASE("YAML aliases and merge keys are expanded") {
  struct Row {
    std::string_view why, yaml, want;
  };
  for (const Row& row : {
           Row{"a scalar keeps its type", "[&a 3, &b '3', &c ~, *a, *b, *c]", R"([3,"3",null,3,"3",null])"},
           Row{"an alias within an anchor", "[&a [1], &b {k: *a}, *b]", R"([[1],{"k":[1]},{"k":[1]}])"},
           Row{"an anchor within an anchor", "[&a [&b [1], 2], *b, *a]", "[[[1],2],[1],[[1],2]]"},
           Row{"the latest anchor of a name", "[&a 1, &a 2, *a]", "[1,2,2]"},
           Row{"an alias as a key", "[&a k, {*a : 1}]", R"(["k",{"k":1}])"},
           Row{"own keys prevail wherever they stand", "{a: 1, <<: {a: 2, b: 2, c: 2}, b: 1}",
               R"({"a":1,"b":1,"c":2})"},
           Row{"then the earlier source", "{<<: [{a: 1}, {a: 2, b: 2}]}", R"({"a":1,"b":2})"},
           Row{"a source may merge too", "[&a {<<: {k: [1]}}, {<<: *a}]", R"([{"k":[1]},{"k":[1]}])"},
       }) {
    INFO(row.why);
    CHECK(outcome(fmt::format("network: {{}}\nx: {}", row.yaml), "s.yaml") ==
          fmt::format(R"({{"network":{{}},"x":{}}})", row.want));
  }
}

TEST_CASE("aliases expand only so far") {
  std::string doubling = "a0: &a0 []\n";
  std::string nesting = doubling;
  for (int level = 1; level <= 64; ++level) {
    doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
    nesting += fmt::format("a{0}: &a{0} [*a{1}]\n", level, level - 1);
  }
  std::string long_text = fmt::format("a: &a {}\nb:\n", std::string(64 * kib, 'x'));
  for (int copy = 0; copy <= 256; ++copy) long_text += "- *a\n";
  CHECK(outcome(doubling, "s.yaml").contains("aliases expand to more than the limit"));
  CHECK(outcome(long_text, "s.yaml").contains("aliases expand to more than the limit"));
  CHECK(outcome(nesting, "s.yaml").ends_with("more than 64 levels deep"));
}

TEST_CASE("JSON in a YAML file keeps its surrogate pairs") {
  CHECK(outcome(R"({"network": {}, "x": "\ud83d\ude00"})", "s.yaml") == "{\"network\":{},\"x\":\"\U0001f600\"}");
}

TEST_CASE("a malformed file is refused with its name, the line and the cause") {
  struct Row {
    std::string_view why, name, bytes, want;
  };
  for (const Row& row : {
           Row{"blank", "s.json", "\ufeff \r\n", "s.json: the file is empty"},
           Row{"only comments", "s.yaml", "# none\n", "s.yaml: the settings must be an object"},
           Row{"a list", "s.json", "[]", "s.json: the settings must be an object"},
           Row{"YAML under another name", "s.conf", "network: {}", "s.conf: line 1: "},
           Row{"a trailing comma", "s.json", "{\r\n\"network\": {},\r\n}", "s.json: line 3: "},
           Row{"its hint", "s.json", "{\"a\": [1,\n\n  ]}", "no comma after the last item"},
           Row{"a comment", "s.json", "{\n  // why\n}", "JSON has no comments"},
           Row{"pasted from a chat", "s.yaml", "```yaml\na: b\n```\n", "remove the Markdown fence"},
           Row{"pasted from a web page", "s.json", "{\"a\":\u00a01}", "no-break space"},
           Row{"pasted from a word processor", "s.json", "{\u201ca\u201d: 1}", "curly quotes"},
           Row{"Latin-1", "s.yaml", "a: b\n# caf\xe9\n", "s.yaml: line 2: the text is not valid UTF-8"},
           Row{"half a UTF-16 unit", "s.json", "\xff\xfe{\0}"sv, "s.json: line 1: the text is not valid"},
           Row{"half a surrogate pair", "s.json", "\xff\xfe\x3d\xd8{\0"sv, "s.json: line 1: the text is not valid"},
           Row{"yaml-cpp's own end mark", "s.yaml", "network: {}\n\x04", "s.yaml: line 2: unexpected control"},
           Row{"a repeated JSON key", "s.json", "{\"network\": {\"a\": 1,\n\"a\": 2}}",
               "s.json: line 2: network.a: the key is repeated"},
           Row{"a repeated YAML key", "s.yaml", "network:\n  a: 1\n  'a': 2\n",
               "s.yaml: line 3: network.a: the key is repeated"},
           Row{"a second document", "s.yaml", "network: {}\n---\nnetwork: {}\n", "s.yaml: line 2: the file goes on"},
           Row{"junk after the brace", "s.yaml", "{network: {}},", "s.yaml: line 1: the file goes on"},
           Row{"endless empty documents", "s.yaml", ",", "s.yaml: line 1: the file goes on"},
           Row{"an unquoted wildcard", "s.yaml", "a:\n  - *.example.com\n", "s.yaml: line 2: a.0: put quotes around"},
           Row{"an unquoted star", "s.yaml", "a: [*]\n", "put quotes around a value that starts with *"},
           Row{"an unquoted IPv6 address", "s.yaml", "a:\n  - [::1]:443\n", R"("[::1]:443")"},
           Row{"an alias in itself", "s.yaml", "a: &a [*a]\n", "may not stand inside the value that it names"},
           Row{"an alias before its anchor", "s.yaml", "a: *b\nc: &b 1\n", "line 1: a: put quotes"},
           Row{"a merged list of words", "s.yaml", "a: &a [b]\nc:\n  <<: *a\n",
               "line 3: c.<<.0: only an object can be merged"},
           Row{"a merged word", "s.yaml", "network:\n  <<: a\n", "s.yaml: line 2: network.<<: "},
           Row{"a tag that would be dropped", "s.yaml", "a: !include b\n", "s.yaml: line 1: a: put quotes"},
           Row{"a list as a key", "s.yaml", "[a]: b\n", "s.yaml: line 1: a key must be a string"},
           Row{"an open quote", "s.yaml", "network: {}\na: \"b\nc: d\ne: f\n",
               "s.yaml: line 2: a: a quote is never closed"},
           Row{"an open quote at the very end", "s.yaml", "network: {}\na: 'b", "line 2: a: a quote is never closed"},
           Row{"an open bracket", "s.yaml", "network: {}\na: [b\n", "s.yaml: line 2: "},
           Row{"a tab for indentation", "s.yaml", "network:\n\tdeniedDomains: []\n", "s.yaml: line 2: "},
           Row{"a Windows path in double quotes", "s.yaml", "a: \"C:\\dir\"\n", "invalid escape"},
       }) {
    INFO(row.why);
    const auto message = outcome(row.bytes, row.name);
    INFO(message);
    CHECK(message.contains(row.want));
  }
}

TEST_CASE("a file may nest 64 levels and no more") {
  const auto nested = [](std::size_t depth) { return std::string(depth - 1, '[') + std::string(depth - 1, ']'); };
  CHECK(outcome("network: {}\nx: " + nested(64), "s.yaml").starts_with('{'));
  CHECK(outcome("network: {}\nx: " + nested(65), "s.yaml").ends_with("more than 64 levels deep"));
  for (const auto* name : {"s.json", "s.yaml"}) {
    CHECK(outcome(std::string(max_settings_size, '['), name).ends_with("more than 64 levels deep"));
  }
}

TEST_CASE("a launcher's file may have 16 MiB and no more, and the proxy's may") {
  std::string text = R"({"network":{}})";
  text.resize(max_settings_size, ' ');
  CHECK(parse_settings(text, "s.json", Program::launcher));
  CHECK(parse_settings(text + ' ', "s.json", Program::launcher).error().message ==
        "s.json: larger than the limit of 16777216 bytes");
  CHECK(parse_settings(text + ' ', "s.json", Program::proxy));
}

TEST_CASE("a YAML list of 100,000 hosts loads in either style") {
  std::string block = "network:\n  allowedDomains:\n";
  std::string flow = "{network: {allowedDomains: [";
  for (int number = 0; number < 100'000; ++number) {
    block += fmt::format("  - h{}.example.com\n", number);
    flow += fmt::format("\"*.h{}.example.com:443\", ", number);
  }
  for (const std::string& text : {block, flow + "]}}"}) {
    CHECK(parse_settings(text, "s.yaml", Program::proxy).value().settings.network.allowed_domains.size() == 100'000);
  }
}

}  // namespace
}  // namespace srt
