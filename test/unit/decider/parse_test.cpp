#include "decider/parse.hpp"

#include <doctest/doctest.h>

#include "base/units.hpp"

namespace srt::decider {
namespace {

struct Pair {
  std::string_view why;
  std::string good, bad;
};

std::string text(std::size_t size) {
  std::string letters(size, 'x');
  return letters;
}

// `count` copies of `item`, each with its number for the `#`.
std::string series(int count, std::string_view item) {
  std::string list;
  for (int i = 0; i < count; ++i) {
    list += (i == 0 ? "" : ",") + std::string(item).replace(item.find('#'), 1, std::to_string(i));
  }
  return list;
}

Result<Ruling> verdict(std::string_view action, std::string_view members) {
  return parse_verdict(fmt::format(R"({{"t":"verdict","id":7,"action":"{}",{}}})", action, members));
}

void check_pairs(std::string_view action, std::initializer_list<Pair> pairs) {
  for (const Pair& pair : pairs) {
    INFO(pair.why);
    CHECK(verdict(action, pair.good).has_value());
    CHECK(!verdict(action, pair.bad));
  }
}

TEST_CASE("a hello has both lists and nothing else") {
  const auto hello = [](std::string_view members) {
    return parse_hello(fmt::format(R"({{"t":"hello",{}}})", members));
  };
  const Hello read = hello(R"("deniedDomains":["a"],"allowedDomains":["a","a:1"],"proto":1)").value();
  CHECK(read.allowed.size() == 2);
  CHECK(read.denied.at(0).host == "a");
  CHECK(hello(R"("proto":1,"allowedDomains":[],"deniedDomains":[])").has_value());
  for (const std::string_view members : {
           R"("allowedDomains":[],"deniedDomains":[])",
           R"("proto":2,"allowedDomains":[],"deniedDomains":[])",
           R"("proto":"1","allowedDomains":[],"deniedDomains":[])",
           R"("proto":1,"allowedDomains":[])",
           R"("proto":1,"deniedDomains":[])",
           R"("proto":1,"allowedDomains":"a","deniedDomains":[])",
           R"("proto":1,"allowedDomains":[null],"deniedDomains":[])",
           R"("proto":1,"allowedDomains":[],"deniedDomains":["a","a"])",
           R"("proto":1,"allowedDomains":[],"deniedDomains":["*"])",
           R"("proto":1,"allowedDomains":[],"deniedDomains":[],"more":1)",
       }) {
    INFO(members);
    CHECK(!hello(members));
  }
}

TEST_CASE("a list entry is a name, a wildcard or an address, with an optional port") {
  const std::string long_labels = text(63) + '.' + text(63) + '.' + text(63) + '.';
  for (const Pair& pair : {
           Pair{"one label is enough", "intranet", ""},
           Pair{"lower case", "a.test", "A.test"},
           Pair{"no underscore", "a-b.test", "a_b.test"},
           Pair{"no hyphen first", "a--b.test", "-a.test"},
           Pair{"or last", "a.t-t", "a.t-"},
           Pair{"no final dot", "a.test", "a.test."},
           Pair{"no empty label", "a.b.test", "a..test"},
           Pair{"63 to a label", text(63), text(64)},
           Pair{"253 to a name", long_labels + text(61), long_labels + text(62)},
           Pair{"the last label starts with a letter", "1.a1", "a.1a"},
           Pair{"a wildcard needs two labels", "*.a.test", "*.test"},
           Pair{"and is never bare", "*.a.test:1", "*"},
           Pair{"or part of a label", "*.a.b.test", "*a.b.test"},
           Pair{"or over an address", "*.0.2.a", "*.0.2.1"},
           Pair{"IPv4 has four parts", "192.0.2.1", "192.1"},
           Pair{"in plain decimal", "192.0.2.1:80", "192.0.2.01"},
           Pair{"and no brackets", "[::1]", "[192.0.2.1]"},
           Pair{"IPv6 has no zone", "::1", "::1%lo"},
           Pair{"and no NUL to end it early", "[::1]:80", std::string("::1\0x", 5)},
           Pair{"ports start at 1", "a:1", "a:0"},
           Pair{"and end at 65535", "a:65535", "a:65536"},
           Pair{"with no leading zero", "a:80", "a:080"},
           Pair{"and are not empty", "a", "a:"},
       }) {
    INFO(pair.why);
    CHECK(parse_list_entry(pair.good).has_value());
    CHECK(!parse_list_entry(pair.bad));
  }
}

TEST_CASE("a list entry is made canonical") {
  const HostPattern wildcard = parse_list_entry("*.a.test:8443").value();
  CHECK((wildcard.kind == HostPattern::Kind::subdomains && wildcard.host == "a.test" && wildcard.port == 8443));
  CHECK(parse_list_entry("[2001:DB8:0::1]:1").value().host == "2001:db8::1");
  CHECK(parse_list_entry("::ffff:192.0.2.1").value().host == "192.0.2.1");
  CHECK(parse_list_entry("::1:80").value().port == 0);
}

TEST_CASE("an allow is one however it is spelt") {
  for (const std::string_view frame : {R"({"t":"verdict","id":9007199254740991,"action":"allow"})",
                                       R"( { "action" : "\u0061llow", "id" : 9007199254740991, "t" : "verdict" } )"}) {
    const Ruling ruling = parse_verdict(frame).value();
    CHECK(ruling.id == 9007199254740991);
    CHECK(std::holds_alternative<Allow>(ruling.verdict));
  }
}

TEST_CASE("a verdict is exactly one strict object") {
  for (const std::string_view frame : {
           "",
           "[]",
           R"("allow")",
           R"({"t":"verdict","id":1,"action":"allow")",
           R"({"t":"verdict","id":1,"action":"allow"}{})",
           R"({"t":"verdict","id":1,"action":"deny","\u0061ction":"allow"})",
           R"({"t":"verdict","id":1,"action":"deny","action":"allow"})",
           R"({"t":"verdict","id":1,"action":"Allow"})",
           R"({"t":"verdict","id":1})",
           R"({"t":"hello","id":1,"action":"allow"})",
           R"({"id":1,"action":"allow"})",
           R"({"t":"verdict","action":"allow"})",
       }) {
    INFO(frame);
    CHECK(!parse_verdict(frame));
  }
  for (const std::string_view id :
       {"", "0", "01", "-1", "+1", "1.5", "\"1\"", "null", "true", "9007199254740992", "18446744073709551617"}) {
    INFO(id);
    CHECK(!parse_verdict(fmt::format(R"({{"t":"verdict","id":{},"action":"allow"}})", id)));
  }
}

TEST_CASE("a deny has a status and perhaps a reason") {
  const Deny deny = std::get<Deny>(verdict("deny", R"("status":451,"reason":"\u00e9\t")").value().verdict);
  CHECK((deny.status == 451 && deny.reason == "é\t"));
  const auto reason = [](const std::string& value) { return R"("status":403,"reason":")" + value + '"'; };
  check_pairs("deny", {
                          {"from 400", R"("status":400)", R"("status":399)"},
                          {"to 599", R"("status":599)", R"("status":600)"},
                          {"a number", R"("status":403)", R"("status":"403")"},
                          {"mandatory", reason("a"), R"("reason":"a")"},
                          {"1024 bytes", reason(text(1022) + "é"), reason(text(1023) + "é")},
                          {"not empty", reason(" "), reason("")},
                          {"not null", reason("null"), R"("status":403,"reason":null)"},
                          {"no C0 control", reason("\\t"), reason("\\n")},
                          {"no C1 control", reason("\\u00a0"), reason("\\u009f")},
                          {"UTF-8", reason("€"), reason("\xff")},
                          {"no lone surrogate", reason("\\ud83d\\ude00"), reason("\\ud83d")},
                          {"no field of another action", reason("a"), reason("a") + R"(,"max":1)"},
                      });
}

TEST_CASE("need_body asks for up to 32 MiB") {
  CHECK(std::get<NeedBody>(verdict("need_body", R"("max":5)").value().verdict).max == 5);
  check_pairs("need_body", {
                               {"from 1", R"("max":1)", R"("max":0)"},
                               {"to 32 MiB", R"("max":33554432)", R"("max":33554433)"},
                               {"whole", R"("max":2)", R"("max":1.5)"},
                               {"and nothing else", R"("max":1)", R"("max":1,"status":403)"},
                           });
  CHECK(!parse_verdict(R"({"t":"verdict","id":1,"action":"need_body"})"));
}

std::string set(const std::string& members) { return R"("setHeaders":{)" + members + '}'; }
std::string removal(const std::string& names) { return R"("removeHeaders":[)" + names + ']'; }
std::string credential(const std::string& secret) { return R"("cred":"c","credential":")" + secret + '"'; }

TEST_CASE("an allow's edits are read in order") {
  const auto members = set(R"("b":["1","2"],"a":[])") + ',' + removal(R"("c")") + ',' + credential("s");
  const Allow allow = std::get<Allow>(verdict("allow", members).value().verdict);
  CHECK(allow.set_headers == decltype(allow.set_headers){{"b", {"1", "2"}}, {"a", {}}});
  CHECK(allow.remove_headers == std::vector<std::string>{"c"});
  CHECK((allow.credential.value().kind == "c" && allow.credential.value().secret == "s"));
}

TEST_CASE("an allow's edits are within their limits") {
  const auto value = [](const std::string& content) { return set(R"("a":[")" + content + R"("])"); };
  check_pairs(
      "allow",
      {
          {"no unknown field", value("1"), value("1") + R"(,"reason":"a")"},
          {"setHeaders is not empty", set(R"("a":[])"), set("")},
          {"values are in arrays", value(""), set(R"("a":"1")")},
          {"and are strings", value("1"), set(R"("a":[null])")},
          {"with no control", value("\\t\\u0100"), value("\\r")},
          {"a key comes once", set(R"("a-b":[],"a_b":[])"), set(R"("a":[],"\u0061":[])")},
          {"names are in lower case", set(R"("a":[])"), set(R"("A":[])")},
          {"and are tokens", set(R"("!#a":[])"), set(R"("a:":[])")},
          {"190 values", set("\"a\":[" + series(190, "\"#\"") + ']'), set("\"a\":[" + series(191, "\"#\"") + ']')},
          {"an empty array is one", set(series(190, R"("a#":[])")), set(series(191, R"("a#":[])"))},
          {"64 KiB", value(text(64 * kib - 1)), value(text(64 * kib))},
          {"removeHeaders is not empty", removal(R"("a")"), removal("")},
          {"nor are its names", removal(R"("a")"), removal(R"("")")},
          {"which are in lower case", removal(R"("a")"), removal(R"("A")")},
          {"and distinct", removal(R"("a-b","a_b")"), removal(R"("a","a")")},
          {"190 names", removal(series(190, R"("a#")")), removal(series(191, R"("a#")"))},
          {"64 KiB of names", removal('"' + text(64 * kib) + '"'), removal("\"a\",\"" + text(64 * kib) + '"')},
          {"no class alone", credential("s"), R"("cred":"c")"},
          {"no secret alone", credential("s"), R"("credential":"s")"},
          {"no empty class", credential("s"), R"("cred":"","credential":"s")"},
          {"no empty secret", credential("s"), credential("")},
          {"8192 characters", credential(text(8192)), credential(text(8193))},
          {"all visible", credential("!~"), credential("a b")},
          {"and ASCII", credential("e"), credential("é")},
      });
}

TEST_CASE("framing headers cannot be edited, and credential headers only removed") {
  for (const std::string name : {"host", "content-length", "content_length", "transfer.encoding", "connection",
                                 "upgrade", "te", "trailer", "keep-alive", "proxy-connection"}) {
    INFO(name);
    CHECK(!verdict("allow", set('"' + name + R"(":["1"])")));
    CHECK(!verdict("allow", removal('"' + name + '"')));
  }
  for (const std::string name : {"authorization", "proxy-authorization", "cookie", "x-api-key", "x_api.key"}) {
    INFO(name);
    CHECK(!verdict("allow", set('"' + name + R"(":["1"])")));
    CHECK(verdict("allow", removal('"' + name + '"')).has_value());
  }
}

TEST_CASE("an error never quotes the decider") {
  for (const std::string& members : {credential("s3cret "), credential("s3cret\\x"), std::string(R"("s3cret":1)"),
                                     std::string(R"("credential":s3cret)"), set(R"("s3cret ":[])")}) {
    CHECK(!verdict("allow", members).error().message.contains("s3cret"));
  }
}

}  // namespace
}  // namespace srt::decider
