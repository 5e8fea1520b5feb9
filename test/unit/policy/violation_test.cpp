#include <doctest/doctest.h>

#include "control/attribution.hpp"

namespace srt {
namespace {

Violation write_to(std::string path) { return Violation::of_write("openat", std::move(path), ""); }

TEST_CASE("a command is known by its id or itself, and shown as its text or itself") {
  CHECK(Attribution::of("make", {}, {}).key == "make");
  CHECK(Attribution::of("make", "id", {}).key == "id");
  CHECK(Attribution::of("make", "id", {}).text == "make");
  CHECK(Attribution::of("make", {}, "Build").key == "make");
  CHECK(Attribution::of("make", {}, "Build").text == "Build");

  const std::string hundred_characters = std::string(99, 'x') + "é";
  CHECK(Attribution::of(hundred_characters + "!", {}, {}).key == hundred_characters);
  CHECK(Attribution::of(hundred_characters + "!", {}, {}).text == hundred_characters + "!");
}

TEST_CASE("ignoreViolations matches plain substrings") {
  const Violation connection{"network-outbound", "a.test:443", "closed"};
  struct Row {
    std::string_view why;
    Violation violation;
    IgnoreLists lists;
    bool ignored;
  };
  for (const Row& row : {Row{"* applies to any command", write_to("/srv/x"), {{"*", {"/none", "/srv"}}}, true},
                         Row{"so does a part of its text", write_to("/srv/x"), {{"push", {"/srv"}}}, true},
                         Row{"but not of its id", write_to("/srv/x"), {{"id", {"/srv"}}}, false},
                         Row{"an item is no pattern", write_to("/srv/x"), {{"*", {"/srv/*"}}}, false},
                         Row{"of a write, only the path counts", write_to("/srv/x"), {{"*", {"openat"}}}, false},
                         Row{"of the rest, the whole line", connection, {{"*", {"443 (closed"}}}, true}}) {
    INFO(row.why);
    CHECK(is_ignored(row.violation, {"id", "git push"}, row.lists) == row.ignored);
  }
}

TEST_CASE("a record is one line of JSON, with the target as it was and the line cleaned") {
  const std::chrono::system_clock::time_point time(std::chrono::milliseconds(951'786'123'045));
  const ViolationRecord record{Violation::of_write("mkdir", "/<a>\nb", "denyWrite"), {"7", "make"}, time};
  CHECK(record.json_line() == R"({"time":"2000-02-29T01:02:03.045Z","kind":"file-write","target":"/<a>\u000ab",)"
                              R"("rule":"denyWrite","line":"deny mkdir /a b","commandId":"7","command":"make"})"
                              "\n");
}

TEST_CASE("the annotation has a line for each violation") {
  CHECK(annotation_of({"first", "last"}) == "\n<sandbox_violations>\nfirst\nlast\n</sandbox_violations>");
  CHECK(annotation_of({}).empty());
}

}  // namespace
}  // namespace srt
