#include "launcher/plan/plan.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "launcher/plan/describe.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/mounts.hpp"
#include "launcher/plan/temporary_directory.hpp"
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

// On a kernel where mounts alone hold the rules, so that the plan shows them all.
Caller caller_in(std::string directory) {
  Caller caller{.directory = std::move(directory),
                .home = "/home",
                .launcher_program = "/usr/bin/srt-launch",
                .proxy_program = "/usr/bin/srt-proxy"};
  caller.broker_obstacle = "there is no Landlock";
  return caller;
}

// All that the plan says about files, less the origins and its first line, which is about "/".
std::string summary(const Lists& lists, const Files& files) {
  const auto plan = make_plan(settings_of(lists), caller_in("/cwd"), files);
  if (!plan) return plan.error().message;
  std::string text;
  const Lines lines = describe(*plan, plan->files.rules);
  for (std::size_t i = 1; i + 3 < lines.size(); ++i) {
    std::string_view line = lines[i];
    const std::string_view label = take_until(line, ' ');
    if (label == "held" || label == "pattern" || label == "mirror") continue;
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", label, trimmed(line.substr(0, line.find("  ("))));
  }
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
      {"only what exists is granted", {"/w/a/"}, {.allow_write = {"/w/*", "/x"}}, "writable /w/a"},
      {"a link grants nothing", {"/w/", "/l -> w"}, {.allow_write = {"/l"}}, ""},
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
      {"and a link into /dev",
       {"/dev/null", "/w/l -> /dev/null"},
       {.allow_write = {"/w"}, .deny_write = {"/w/l"}},
       "writable /w, pinned /w/l"},
      {"a protected name guards its target from a read-only directory",
       {"/w/rc", "/cwd/.bashrc -> /w/rc"},
       {.allow_write = {"/w"}},
       "writable /w, read-only /w/rc"},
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
      {"dots after a wildcard climb from each match",
       {"/a/x/", "/a/k", "/a/l -> /b/c", "/b/c/", "/b/k", "/k"},
       {.deny_read = {"/a/*/../k"}},
       "hidden /a/k, hidden /b/k"},
      {"they may come last", {"/a/x/mark/", "/a/y/"}, {.deny_read = {"/a/*/mark/.."}}, "hidden /a/x"},
      {"no wildcard climbs", {"/a/x", "/k"}, {.deny_read = {"/a/*/k", "/a/?/k", "/a/**/k", "/a/?*/k"}}, ""},
      {"dots after a missing name undo it", {"/a/k"}, {.deny_read = {"/a/x/y/../../k"}}, "hidden /a/k"},
      {"a link leads up only for the pattern that began below its target",
       {"/a/l -> /b", "/a/k", "/b/m -> /a"},
       {.deny_read = {"/a/*/x", "/b/*/k"}},
       "hidden /a/k"},
      {"a tie with a writable root stays hidden", {"/a/"}, {.deny_read = {"/a"}, .allow_write = {"/a"}}, "hidden /a"},
      {"unless allowRead breaks it",
       {"/a/"},
       {.deny_read = {"/a"}, .allow_read = {"/a"}, .allow_write = {"/a"}},
       "writable /a"},
  });
}

TEST_CASE("a deny pattern pins the links that lead to its matches") {
  check({
      {"before the first wildcard",
       {"/r/a.k", "/w/l -> /r"},
       {.deny_read = {"/w/l/*.k"}, .allow_write = {"/w"}},
       "hidden /r/a.k, writable /w, pinned /w/l"},
      {"each of two, but none that leads to no match",
       {"/r/a.k", "/s/b", "/w/l -> /r", "/w/m -> /r", "/w/n -> /s"},
       {.allow_write = {"/w"}, .deny_write = {"/w/**/*.k"}},
       "writable /w, pinned /w/l, pinned /w/m"},
      {"one that leads to another",
       {"/r/a.k", "/s/m -> /r", "/w/l -> /s"},
       {.deny_read = {"/w/*/*/a.k"}, .allow_write = {"/w"}},
       "hidden /r/a.k, writable /w, pinned /w/l"},
      {"one that it climbs from",
       {"/r/k", "/r/d/", "/w/l -> /r/d"},
       {.deny_read = {"/w/*/../k"}, .allow_write = {"/w"}},
       "hidden /r/k, writable /w, pinned /w/l"},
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
  const FakeFiles files(
      {"/p/a/b/.BashRC", "/p/a/b/c/.bashrc", "/p/a/.git/config", "/p/a/b/.vscode/", "/p/.git", "/p/b/.Git/hooks/"});
  const FilePlan plan = make_plan(settings_of({.allow_write = {"."}}), caller_in("/p"), files).value().files;
  for (const char* path :
       {"/p/a/b/.BashRC", "/p/a/.git/config", "/p/a/.git/hooks", "/p/.git", "/p/.mcp.json", "/p/b/.Git/hooks"}) {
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
  CHECK(summary({}, FakeFiles({"/tmp/"})) == "scratch /tmp/claude");
  const FakeFiles bare({"/tmp/"});
  CHECK(summary({.allow_write = {"/tmp"}}, bare) == "writable /tmp");
  Lines crowded;
  for (std::size_t n = 0; n <= max_entries_beside_temporary; ++n) crowded.push_back(fmt::format("/tmp/{}", n));
  CHECK(summary({}, FakeFiles(crowded)).empty());
  const Plan without = make_plan({}, caller_in("/"), FakeFiles({"/tmp/claude -> /etc", "/etc/"})).value();
  CHECK(find_variable(without.environment, "TMPDIR") == "/dev/shm");
}

TEST_CASE("what allowRead shows below a private temporary directory is read-only") {
  FakeFiles files({"/tmp/claude/d/"});
  files.foreign = {"/tmp/claude"};
  CHECK(summary({.allow_read = {"/tmp/claude/d"}}, files) == "scratch /tmp/claude, read-only /tmp/claude/d");
}

TEST_CASE("each region names the entry that decides it") {
  const FakeFiles files({"/w/a.key", "/w/b.pem", "/w/lock", "/h/open/"});
  const Lists lists{{"/w/*.pem", "/w/*.key", "/h"}, {"/h/op*"}, {"/w"}, {"/w/l*"}};
  const Plan plan = make_plan(settings_of(lists), caller_in("/cwd"), files).value();
  std::string text;
  for (const std::string& line : describe(plan, plan.files.rules)) text += '\n' + line;
  CHECK(text == R"(
read-only /  (the default)
hidden    /h  (denyRead /h)
read-only /h/open  (allowRead /h/op*)
writable  /w  (allowWrite /w)
hidden    /w/a.key  (denyRead /w/*.key)
hidden    /w/b.pem  (denyRead /w/*.pem)
read-only /w/lock  (denyWrite /w/l*)
pattern   /w/*.pem  (denyRead /w/*.pem)
pattern   /w/*.key  (denyRead /w/*.key)
pattern   /h/op*  (allowRead /h/op*)
pattern   /w/l*  (denyWrite /w/l*)
mirror    /
writes    held by mounts alone, since there is no Landlock
network   transparent, if the kernel can
proxy     starts at the first connection)");
}

TEST_CASE("a writable root that is of no use draws a warning") {
  FakeFiles files({"/theirs/", "/hidden/", "/fine/"});
  files.foreign = {"/theirs"};
  Caller root = caller_in("/cwd");
  root.is_root = true;
  root.broker_obstacle.clear();
  const Lists lists{.deny_read = {"/hidden"}, .allow_write = {"/theirs", "/hidden", "/fine", "/absent"}};
  CHECK(make_plan(settings_of(lists), root, files).value().warnings ==
        Lines{"allowWrite /theirs: root cannot write there without its privileges",
              "allowWrite /hidden: a read deny on the same path hides it; see allowRead"});
}

TEST_CASE("the host is asked about each path once") {
  const FakeFiles files({"/p/a/b/k", "/p/a/b/l", "/p/.git/config"});
  REQUIRE(make_plan(settings_of({.deny_read = {"a/b/k", "**/l"}, .allow_write = {"."}}), caller_in("/p"), files));
  CHECK(files.examined.size() == PathSet(files.examined.begin(), files.examined.end()).size());
}

TEST_CASE("a proxy that speaks no TLS gets none of OpenSSL's variables, and so can wait") {
  Caller caller = caller_in("/cwd");
  caller.environment = {"OPENSSL_CONF=/w/x", "SSL_CERT_DIR=/w", "SSL_CERT_FILE=/w/y", "LANG=C"};
  const Plan plan = make_plan(settings_of({.allow_write = {"/w"}}), caller, FakeFiles({"/w/y"})).value();
  CHECK(plan.proxy.environment == Lines{"LANG=C"});
  CHECK(!plan.proxy.starts_at_once);
  CHECK(find_variable(plan.environment, "OPENSSL_CONF") == "/w/x");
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

TEST_CASE("a dead mount leaves the directory above it writable, unless that is itself closed") {
  FakeFiles files({"/p/mount/"});
  files.dead = {"/p/mount"};
  const auto access = [&] {
    return make_plan(settings_of({.allow_write = {"."}}), caller_in("/p"), files).value().files.region_of("/p").access;
  };
  CHECK(access() == Access::writable);
  files.closed = {"/p"};
  CHECK(access() == Access::read_only);
}

TEST_CASE("a working directory that the sandbox's own /dev would cover is refused with the reason") {
  const auto plan = make_plan({}, caller_in("/dev/shm/p"), FakeFiles({"/dev/shm/p/"}));
  REQUIRE(!plan);
  CHECK(plan.error().message.contains("a /dev/shm of its own"));
}

}  // namespace
}  // namespace srt::launcher
