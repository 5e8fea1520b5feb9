#include "decider/messages.hpp"

#include <doctest/doctest.h>

#include "base/units.hpp"

namespace srt::decider {
namespace {

struct Sent {
  std::string target = "/";
  Fields fields;
  std::string server_name;
  std::string host = "a.test";
};

OrRefusal<Question> question(const Sent& sent) {
  return Question::about({"GET", {Host::parse(sent.host).value(), 443}, sent.server_name, sent.target, sent.fields, 0});
}

Fields numbered(int count) {
  Fields fields = {{"Host", "a.test"}};
  for (int i = 0; i < count; ++i) fields.push_back({fmt::format("x-{}", i % 100), "v"});
  return fields;
}

TEST_CASE("a question shows the request as it was sent") {
  struct Row {
    std::string_view why;
    Sent sent;
    std::string_view after_port;
  };
  for (const Row& row : {
           Row{"empty fields are left out", {"/a?", {{"Host", ""}}}, R"("path":"/a")"},
           Row{"the first ? divides the target", {"/../%2f?b?c"}, R"("path":"/../%2f","query":"b?c")"},
           Row{"Host stands apart, as spelt", {"/", {{"hOST", "A.test"}}}, R"("hostHeader":"A.test","path":"/")"},
           Row{"the server name is lowered", {"/", {}, "A.Test"}, R"("sni":"a.test","path":"/")"},
           Row{"the target cannot leave its string", {R"(/"\)"}, R"("path":"/\"\\")"},
           Row{"nor can a server name", {"/", {}, "\"\n"}, R"("sni":"\"\u000a","path":"/")"},
           Row{"lines are grouped by name, in order and trimmed",
               {"/", {{"X-A", "1"}, {"x_a", ""}, {"x-a", " 2, 3\t"}}},
               R"("path":"/","headers":{"x-a":["1","2, 3"],"x_a":[""]})"},
           Row{"hop-by-hop and credential headers are there",
               {"/", {{"TE", "a"}, {"Cookie", "b"}}},
               R"("path":"/","headers":{"te":["a"],"cookie":["b"]})"},
           Row{"bytes are Latin-1", {"/", {{"a", "\xc3\xa9\t\""}}}, R"("path":"/","headers":{"a":["Ã©\t\""]})"},
       }) {
    INFO(row.why);
    CHECK(question(row.sent).value().members ==
          fmt::format(R"("method":"GET","host":"a.test","port":443,{})", row.after_port));
  }
  CHECK(question({.host = "2001:DB8:0::1"}).value().members.contains(R"("host":"2001:db8::1")"));
}

TEST_CASE("a request just over a limit is a bad request") {
  const auto text = [](std::size_t size, char c = 'x') { return std::string(size, c); };
  const std::size_t room = mib - std::string_view(R"({"t":"req","id":1234567890123456,"method":"GET","host":"a.test",)"
                                                  R"("port":443,"path":"/","query":""})")
                                     .size();
  struct Row {
    std::string_view why;
    Sent fits, over;
  };
  for (const Row& row : {
           Row{"190 values, Host aside", {"/", numbered(190)}, {"/", numbered(191)}},
           Row{"64 KiB, with a name counted once and Host not at all",
               {"/", {{"Host", "h"}, {"ab", "c"}, {"AB", text(64 * kib - 3)}}},
               {"/", {{"ab", "c"}, {"AB", text(64 * kib - 2)}}}},
           Row{"which is measured in UTF-8",
               {"/", {{"ab", text(32 * kib - 1, '\xe9')}}},
               {"/", {{"abc", text(32 * kib - 1, '\xe9')}}}},
           Row{"path", {text(8 * kib, '/') + "?q"}, {text(8 * kib + 1, '/')}},
           Row{"Host", {"/", {{"Host", text(8 * kib)}}}, {"/", {{"Host", text(8 * kib + 1)}}}},
           Row{"server name", {"/", {}, text(8 * kib)}, {"/", {}, text(8 * kib + 1)}},
           Row{"the frame, with the longest id", {"/?" + text(room)}, {"/?" + text(room + 1)}},
           Row{"whose escapes count", {"/?" + text(room / 2, '"')}, {"/?" + text(room / 2 + 1, '"')}},
           Row{"C0 controls but tab", {"/", {{"a", "b\t c"}}}, {"/", {{"a", "b\x1f"}}}},
           Row{"DEL", {"/", {{"a", "~"}}}, {"/", {{"a", "\x7f"}}}},
           Row{"C1 controls", {"/", {{"a", "\xa0"}}}, {"/", {{"a", "\x9f"}}}},
           Row{"a second Host would go unseen", {"/", {{"Host", "a"}}}, {"/", {{"Host", "a"}, {"host", "b"}}}},
       }) {
    INFO(row.why);
    CHECK(question(row.fits).has_value());
    const auto over = question(row.over);
    CHECK((!over && over.error().cause == Cause::bad_request));
  }
}

std::string edited(const Allow& allow, Fields fields, std::string_view host = "a.test", bool may_add = true) {
  const auto applied = apply(allow, Host::parse(host).value(), may_add, fields);
  std::string text = applied ? "" : applied.error().cause == Cause::unusable_edit ? "unusable;" : "plaintext;";
  for (const Field& field : fields) text += field.name + '=' + field.value + ';';
  return text;
}

TEST_CASE("an allow drops, then sets, then adds its credential") {
  const Fields sent = {{"X-A", "1"}, {"x_a", "2"}, {"X.a", "3"}, {"Xa", "4"}};
  struct Row {
    std::string_view why;
    Allow allow;
    std::string_view want;
  };
  for (const Row& row : {
           Row{"no edit", {}, "X-A=1;x_a=2;X.a=3;Xa=4;"},
           Row{"removal is folded", {.remove_headers = {"x_a"}}, "Xa=4;"},
           Row{"so is replacement, a line for each value", {{{"x-a", {"b", ""}}}}, "Xa=4;x-a=b;x-a=;"},
           Row{"what is set is not removed", {{{"x-a", {"b"}}}, {"x-a"}}, "Xa=4;x-a=b;"},
           Row{"the first spelling wins", {{{"x_a", {"b"}}, {"xa", {"c"}}, {"x-a", {"d"}}}}, "x_a=b;xa=c;x_a=d;"},
           Row{"an empty array does nothing", {{{"x-a", {}}}}, "X-A=1;x_a=2;X.a=3;Xa=4;"},
           Row{"values are Latin-1", {{{"x-a", {"ÿ"}}}}, "Xa=4;x-a=\xff;"},
           Row{"or refuse, with nothing edited", {{{"x-a", {"Ā"}}}, {"xa"}}, "unusable;X-A=1;x_a=2;X.a=3;Xa=4;"},
           Row{"the credential is last", {{{"x-a", {"b"}}}, {}, {{"c", "s"}}}, "Xa=4;x-a=b;Authorization=Bearer s;"},
       }) {
    INFO(row.why);
    CHECK(edited(row.allow, sent) == row.want);
  }
}

TEST_CASE("a credential replaces all of the client's own") {
  const Fields sent = {{"authorization", "1"}, {"Proxy_Authorization", "2"}, {"Cookie", "3"}, {"X.Api_Key", "4"}};
  CHECK(edited({.credential = {{"any", "s"}}}, sent) == "Authorization=Bearer s;");
}

TEST_CASE("only the class github on github.com is Basic") {
  CHECK(edited({.credential = {{"github", "s"}}}, {}, "github.com") == "Authorization=Basic eC1hY2Nlc3MtdG9rZW46cw==;");
  CHECK(edited({.credential = {{"github", "s"}}}, {}, "api.github.com") == "Authorization=Bearer s;");
  CHECK(edited({.credential = {{"GitHub", "s"}}}, {}, "github.com") == "Authorization=Bearer s;");
}

TEST_CASE("where nothing may be added, removal still works") {
  const auto plain = [](const Allow& allow) { return edited(allow, {{"a", "1"}}, "a.test", false); };
  CHECK(plain({{{"b", {""}}}}) == "plaintext;a=1;");
  CHECK(plain({.credential = {{"any", "s"}}}) == "plaintext;a=1;");
  CHECK(plain({{{"b", {"Ā"}}}}) == "unusable;a=1;");
  CHECK(plain({{{"b", {}}}, {"a"}}).empty());
}

}  // namespace
}  // namespace srt::decider
