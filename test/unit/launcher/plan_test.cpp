#include "launcher/plan/plan.hpp"

#include <doctest/doctest.h>

#include "launcher/plan/environment.hpp"
#include "test/unit/launcher/fake_files.hpp"

namespace srt::launcher {
namespace {

using Lines = std::vector<std::string>;

struct Lists {
  Lines deny_read, allow_read, allow_write, deny_write;
};

Settings settings_of(const Lists& lists) {
  const auto entries = [](const Lines& lines) {
    std::vector<PathEntry> list;
    for (const std::string& line : lines) list.push_back({line});
    return list;
  };
  return {.filesystem = {entries(lists.deny_read), entries(lists.allow_read), entries(lists.allow_write),
                         entries(lists.deny_write)}};
}

Caller caller_in(std::string directory) {
  return {.directory = std::move(directory),
          .home = "/home",
          .launcher_program = "/usr/bin/srt-launch",
          .proxy_program = "/usr/bin/srt-proxy"};
}

// All that the plan says about files, less its first line, which is about "/".
std::string summary(const Lists& lists, const Files& files) {
  const auto plan = make_plan(settings_of(lists), caller_in("/cwd"), files);
  if (!plan) return plan.error().message;
  const Lines lines = describe(*plan);
  std::string text;
  for (std::size_t i = 1; i + 1 < lines.size(); ++i) text += (text.empty() ? "" : ", ") + lines[i];
  return text;
}

struct Row {
  std::string_view why;
  Lines tree;
  Lists lists;
  std::string_view want;
};

void check(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    INFO(row.why);
    CHECK(summary(row.lists, FakeFiles(row.tree)) == row.want);
  }
}

TEST_CASE("write rules become regions, pins and stand-ins") {
  check({
      {"spelling is irrelevant",
       {"/home/a/", "/w/", "/cwd/"},
       {.allow_write = {"~//./a/**", "../w/"}},
       "writable /home/a, writable /w"},
      {"nested roots share a mount", {"/w/a/"}, {.allow_write = {"/w/a", "/w"}}, "writable /w"},
      {"a pattern or an absent path grants nothing", {"/w/a/"}, {.allow_write = {"/w/*", "/x"}}, ""},
      {"nor does a link", {"/w/", "/l -> w"}, {.allow_write = {"/l"}}, ""},
      {"an earlier link is followed", {"/w/a/", "/l -> w"}, {.allow_write = {"/l/a"}}, "writable /w/a"},
      {"unless a command could plant it", {"/x/a/", "/w/l -> /x"}, {.allow_write = {"/w", "/w/l/a"}}, "writable /w"},
      {"a deny holds in a built-in directory",
       {"/home/.npm/_logs/"},
       {.deny_write = {"~/.npm/_logs/x"}},
       "writable /home/.npm/_logs, read-only /home/.npm/_logs/x, stand-in /home/.npm/_logs/x"},
      {"a deny wins from above", {"/w/a/"}, {.allow_write = {"/w/a"}, .deny_write = {"/w"}}, ""},
      {"ancestors are pinned",
       {"/w/a/b/f"},
       {.allow_write = {"/w"}, .deny_write = {"/w/a/b/f"}},
       "writable /w, read-only /w/a/b/f, pinned /w/a, pinned /w/a/b"},
      {"a denied link stays, and guards its target",
       {"/w/f", "/w/l -> f"},
       {.allow_write = {"/w"}, .deny_write = {"/w/l"}},
       "writable /w, read-only /w/f, pinned /w/l"},
      {"the first missing name is guarded",
       {"/w/"},
       {.allow_write = {"/w"}, .deny_write = {"/w/a/b", "/elsewhere"}},
       "writable /w, read-only /w/a, stand-in /w/a"},
      {"a file in the way stays there",
       {"/w/f"},
       {.allow_write = {"/w"}, .deny_write = {"/w/f/x"}},
       "writable /w, pinned /w/f"},
      {"so does a loop", {"/w/l -> l"}, {.allow_write = {"/w"}, .deny_write = {"/w/l"}}, "writable /w, pinned /w/l"},
      {"a pattern guards its matches",
       {"/w/a.k", "/w/b"},
       {.allow_write = {"/w"}, .deny_write = {"/w/*.k"}},
       "writable /w, read-only /w/a.k"},
  });
}

TEST_CASE("the most specific read rule wins") {
  check({
      {"a part reopens and closes again",
       {"/a/b/c/"},
       {.deny_read = {"/a", "/a/b/c"}, .allow_read = {"/a/b"}},
       "hidden /a, read-only /a/b, hidden /a/b/c"},
      {"/sys outlasts a deny on the root", {"/sys/"}, {.deny_read = {"/"}}, "read-only /sys"},
      {"but not one on itself", {"/sys/"}, {.deny_read = {"/sys"}}, "hidden /sys"},
      {"a tie is readable", {"/a/"}, {.deny_read = {"/a"}, .allow_read = {"/a"}}, ""},
      {"a sibling that sorts between is no child",
       {"/a/b", "/a.b"},
       {.deny_read = {"/a", "/a.b", "/a/b"}},
       "hidden /a, hidden /a.b"},
      {"a writable root reopens",
       {"/a/w/"},
       {.deny_read = {"/a"}, .allow_write = {"/a/w"}},
       "hidden /a, writable /a/w"},
      {"an allowed link is shown without its target",
       {"/a/f", "/a/l -> f"},
       {.deny_read = {"/a"}, .allow_read = {"/a/l"}},
       "hidden /a, link /a/l -> f"},
      {"a deny pattern follows links, but not upwards",
       {"/a/far -> /b", "/a/up -> ..", "/b/k", "/b/back -> /a", "/k"},
       {.deny_read = {"/a/**/k"}},
       "hidden /b/k"},
      {"an allow pattern follows none",
       {"/a/l -> /b", "/b/k"},
       {.deny_read = {"/b"}, .allow_read = {"/a/*/k"}},
       "hidden /b"},
      {"a name with brackets is also itself",
       {"/[ab]/x.k", "/a/y.k"},
       {.deny_read = {"/[ab]/*.k"}},
       "hidden /[ab]/x.k, hidden /a/y.k"},
      {"what cannot be matched is refused",
       {},
       {.deny_read = {"/*/../k"}},
       R"(cannot enforce "/*/../k": ".." after a wildcard is not supported)"},
  });
}

TEST_CASE("what cannot be examined or given a stand-in is denied whole") {
  FakeFiles files({"/a/closed/k", "/w/fixed/"});
  files.closed = {"/a/closed"};
  files.unwritable = {"/w/fixed"};
  CHECK(summary({.deny_read = {"/a/closed/k"}}, files) == "hidden /a/closed");
  CHECK(summary({.deny_read = {"/a/**/k"}}, files) == "hidden /a/closed");
  CHECK(summary({.allow_write = {"/w"}, .deny_write = {"/w/fixed/x"}}, files) == "writable /w, read-only /w/fixed");
}

TEST_CASE("one walk serves all patterns and enters only what can match") {
  const FakeFiles files({"/a/x/k", "/a/y/deep/k"});
  CHECK(summary({.deny_read = {"/a/*/k", "/a/x/*.pem"}, .deny_write = {"/a/?"}}, files) == "hidden /a/x/k");
  CHECK(files.listed == Lines{"/a", "/a/y", "/a/x"});
}

TEST_CASE("protected names are found to the set depth in any case") {
  const FakeFiles files({"/p/a/b/.BashRC", "/p/a/b/c/.bashrc", "/p/a/.git/config", "/p/a/b/.vscode/", "/p/.git"});
  const FilePlan plan = make_plan(settings_of({.allow_write = {"."}}), caller_in("/p"), files).value().files;
  for (const char* path : {"/p/a/b/.BashRC", "/p/a/.git/config", "/p/a/.git/hooks", "/p/.git", "/p/.mcp.json"}) {
    CHECK_MESSAGE(plan.region_of(path).access == Access::read_only, std::string(path));
  }
  for (const char* path : {"/p/a/b/c/.bashrc", "/p/a/b/.vscode", "/p/a/.git/index"}) {
    CHECK_MESSAGE(plan.region_of(path).access == Access::writable, std::string(path));
  }
}

TEST_CASE("the temporary directory is the host's only if it is the caller's") {
  FakeFiles files({"/tmp/claude/"});
  CHECK(summary({}, files) == "writable /tmp/claude");
  files.foreign = {"/tmp/claude"};
  CHECK(summary({}, files) == "scratch /tmp/claude");
  const Plan without = make_plan({}, caller_in("/"), FakeFiles({"/tmp/claude -> /etc", "/etc/"})).value();
  CHECK(find_variable(without.environment, "TMPDIR") == "/dev/shm");
}

TEST_CASE("the proxy starts first if the command could influence it") {
  const auto starts_at_once = [](const Lists& lists, Lines environment) {
    Caller caller = caller_in("/cwd");
    caller.environment = std::move(environment);
    return make_plan(settings_of(lists), caller, FakeFiles({"/w/", "/usr/lib/"})).value().proxy.starts_at_once;
  };
  CHECK(!starts_at_once({.allow_write = {"/w"}}, {"PATH=/w"}));
  CHECK(starts_at_once({.allow_write = {"/w"}}, {"LD_LIBRARY_PATH=/w"}));
  CHECK(starts_at_once({.allow_write = {"/usr/lib"}}, {}));
}

}  // namespace
}  // namespace srt::launcher
