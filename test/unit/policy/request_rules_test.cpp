#include "policy/request_rules.hpp"

#include <doctest/doctest.h>

#include <deque>

#include "policy/path_index.hpp"
#include "policy/request_target.hpp"
#include "policy/settings/load.hpp"

using namespace srt;

namespace {

constexpr std::string_view denied = "a network rule denies this";
constexpr std::string_view asked = "a network rule asks about this";
constexpr std::string_view unlisted = "request is not on the allow list";
constexpr std::string_view condition = "a network rule's condition failed";
constexpr std::string_view passed = "passed";

RequestRules compiled(std::string_view members) {
  auto loaded = parse_settings(fmt::format("network: {{{}}}", members), "test.yaml", Program::proxy);
  REQUIRE_MESSAGE(loaded, loaded.error().message);
  return RequestRules(loaded->settings.network.rules);
}

Destination to(std::string_view host) { return {*Host::parse(host), 443}; }

std::string verdict(const RequestRules& rules, std::string_view line, const Fields& fields = {}) {
  const auto method = take_until(line, ' ');
  const auto result = rules.judge_request(to("a.test"), {method, line, fields});
  return result ? std::string(passed) : result.error().reason;
}

}  // namespace

TEST_CASE("no rules pass everything") {
  const auto rules = compiled("denyRead: []");
  CHECK(rules.empty());
  CHECK(rules.judge_connection(to("a.test"), false, Sight::nothing).value() == std::nullopt);
  CHECK(verdict(rules, "PUT /../%ff") == passed);
}

TEST_CASE("only a plain GET or HEAD is a read") {
  const auto rules = compiled("allowRead: [a.test]");
  for (const auto* line : {"GET /", "HEAD /"}) CHECK(verdict(rules, line) == passed);
  for (const auto* line : {"POST /", "OPTIONS *", "get /"}) CHECK(verdict(rules, line) == unlisted);
  for (const Field& field : Fields{{"Content-Length", "0"}, {"content-length", "00"}, {"X-Methods", "PUT"}}) {
    INFO(field.name);
    CHECK(verdict(rules, "GET /", {field}) == passed);
  }
  for (const auto* name : {"Content-Length", "Transfer-Encoding", "X-Method", "x_method.override", "X-HTTP-Method",
                           "XxHTTP~Method-Override"}) {
    INFO(std::string(name));
    CHECK(verdict(rules, "GET /", {{name, "1"}}) == unlisted);
  }
  CHECK_FALSE(rules.judge_request(to("a.test"), {"GET", "/", {}, true}));
}

TEST_CASE("a path is covered narrowly by an allow entry and broadly by a deny entry") {
  struct Row {
    std::string_view why, entry, target;
    bool allows, denies;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"a subtree", "/repo", "/repo/a/b", true, true},
           {"the query is left out", "/repo", "/repo?x=/../", true, true},
           {"a query is no path", "/repo", "/?/repo", false, false},
           {"a longer name", "/repo", "/repository", false, false},
           {"an extension", "/repo", "/repo.json", false, true},
           {"a parameter", "/repo", "/repo;v=1", false, true},
           {"case and escapes on both sides", "/R%45po", "/%72ePO", true, true},
           {"runs of slashes on both sides", "/a//b%2F", "/a/%2Fb/c", true, true},
           {"a last slash is removed", "/repo/", "/repo", true, true},
           {"last stars are removed", "/repo/**", "/repo", true, true},
           {"a glob ends the path", "/f/*.txt", "/f/a.txt/more", false, true},
           {"unless it ends in a slash", "/f/*.txt/", "/f/a.txt/more", true, true},
           {"or in stars", "/f/*.txt/**", "/f/a.txt/more", true, true},
           {"an escaped slash ends a segment", "/f/*", "/f/a%2Fb", false, true},
           {"an entry is decoded once", "/a%2541", "/a%2541", true, true},
           {"a bare percent sign in an entry", "/100%", "/100%25", true, true},
       }) {
    INFO(std::string(row.why));
    const auto line = fmt::format("GET {}", row.target);
    CHECK(verdict(compiled(fmt::format("allowRead: ['a.test{}']", row.entry)), line) ==
          (row.allows ? passed : unlisted));
    CHECK(verdict(compiled(fmt::format("denyRead: ['a.test{}']", row.entry)), line) == (row.denies ? denied : passed));
  }
}

TEST_CASE("a path with several readings is refused on a host that must be read") {
  const auto rules = compiled("denyWrite: [a.test/x]");
  const auto elsewhere = compiled("denyWrite: [b.test/x], allowWrite: [a.test]");
  for (const std::string target : {"/a/../b", "//a",        "/a\\b",   "/a%5Cb",     "/a%2F..%2Fb", "/a%2F.", "/a/..;x",
                                   "/a;x/b",  "/a%3Bx%2Fb", "/%252E",  "/%252f",     "/%255c",      "/%00",   "/%7f",
                                   "/%c2%85", "/%ff",       "/%c0%ae", "/%ed%a0%80", "/%u002e",     "/a%",    "a"}) {
    INFO(target);
    CHECK(verdict(rules, "GET " + target).starts_with("servers may read"));
    CHECK(verdict(elsewhere, "GET " + target) == passed);
  }
  for (const std::string target : {"/@a%2Fb", "/a//b", "/a;b;c", "/...", "/.git", "/%c3%a9", "/%2525", "/a?%ff\\"}) {
    INFO(target);
    CHECK(verdict(rules, "GET " + target) == passed);
  }
}

TEST_CASE("conditions come first, then denials, questions and the allow lists") {
  const auto rules = compiled(R"(
      allowRead: [a.test, {path: a.test/if, when: x}], allowWrite: [a.test/w],
      askWrite: [a.test/w/plain, {path: a.test/w/ask, reason: Review}],
      denyWrite: [{path: a.test/w/ask/no, reason: First}, {path: '*/w/ask/no', reason: Second},
                  {path: [a.test/w/x, 'a.test/w/**/push'], unless: [a.test/w/ours, b.test, {path: a.test/w/if, when: 1}]},
                  {path: a.test/w/any, unless: [{when: 1}]}])");
  struct Row {
    std::string_view why, line, want;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"write rules spare reads", "GET /w/ask/no", passed},
           {"an allowed write", "PUT /w/a", passed},
           {"no allow rule applies", "PUT /a", unlisted},
           {"a question", "PUT /w/plain", asked},
           {"a question's reason", "PUT /w/ask", "Review"},
           {"the first denial", "PUT /w/ask/no", "First"},
           {"an exception", "PUT /w/ours/r/push", passed},
           {"an exception is narrow", "PUT /w/ours.x/push", denied},
           {"a condition on an allow rule, though another allows", "GET /if", condition},
           {"a condition for other methods", "PUT /if", unlisted},
           {"a condition on an exception", "PUT /w/if/push", condition},
           {"a condition on an exception to a rule that does not cover it", "PUT /w/if", passed},
           {"an exception that is only a condition", "PUT /w/any", condition},
       }) {
    INFO(std::string(row.why));
    CHECK(verdict(rules, row.line) == row.want);
  }
  const auto refusal = rules.judge_request(to("a.test"), {"PUT", "/w/a/push", {}}).error();
  CHECK(refusal.cause == Cause::request_rule);
  CHECK(refusal.rule == "a.test/w/**/push");
}

TEST_CASE("a connection is judged by what can be seen of it") {
  constexpr std::string_view needs = "needs TLS termination";
  constexpr std::string_view hides = "hides them";
  struct Row {
    std::string_view why, lists, visible, hidden, unreadable;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"other hosts", "denyRead: [b.test, '*.a.test', 'a.test:80', 'a*:80']", "unnamed", "unnamed", "unnamed"},
           {"a whole host", "allowWrite: ['a.test/**']", "by a.test/**", "by a.test/**", "by a.test/**"},
           {"one whole-host grant is enough", "allowRead: [a.test/x], allowWrite: [a.test]", "by ", "by ", "by "},
           {"a partial grant", "allowRead: ['a.test:443']", "by a.test:443", asked, needs},
           {"a denial", "denyRead: ['*'], allowWrite: [a.test]", denied, denied, denied},
           {"a host glob", "denyRead: [{path: 'A*t', reason: Shut}]", "Shut", "Shut", "Shut"},
           {"a partial denial", "denyWrite: [a.test]", "unnamed", hides, needs},
           {"termination comes first", "denyRead: [a.test, a.test/x]", denied, denied, needs},
           {"a question", "askRead: [{path: a.test, reason: Ask}]", "Ask", "Ask", "Ask"},
           {"a partial question", "askWrite: [{path: a.test, reason: Ask}]", "unnamed", "Ask", needs},
           {"hiding comes before asking", "askRead: [a.test], denyWrite: [a.test]", asked, hides, needs},
           {"an exception here", "denyRead: [{path: '*', unless: [a.test/x]}]", "unnamed", hides, needs},
           {"an exception elsewhere", "denyRead: [{path: '*', unless: ['a.test:80']}]", denied, denied, denied},
           {"a condition", "denyRead: [{path: a.test, when: x}]", "unnamed", hides, needs},
       }) {
    INFO(std::string(row.why));
    const auto rules = compiled(row.lists);
    const auto judged = [&](bool readable, Sight sight) {
      const auto result = rules.judge_connection(to("a.test"), readable, sight);
      return !result ? result.error().reason : *result ? fmt::format("by {}", **result) : "unnamed";
    };
    CHECK(judged(true, Sight::requests).contains(row.visible));
    CHECK(judged(true, Sight::nothing).contains(row.hidden));
    CHECK(judged(false, Sight::requests).contains(row.unreadable));
  }
}

TEST_CASE("an ambiguous target is normalised, and any other is left alone") {
  struct Row {
    std::string_view why, target, want;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"a parent", "/a/../b", "/b"},
           {"escaped dots", "/a/b/%2e%2E/.%2e/%2E/c", "/c"},
           {"above the root", "/../../a", "/a"},
           {"a last dot names a directory", "/a/b/..", "/a/"},
           {"nothing left", "/a/..", "/"},
           {"leading slashes", "///a//b/", "/a//b/"},
           {"slashes that come to lead", "/a/..//b", "/b"},
           {"an empty segment is a segment", "/a//../b", "/a/b"},
           {"backslashes", "/a\\..\\b", "/b"},
           {"the query stays", "/./a?/../\\", "/a?/../\\"},
           {"other dots", "/.../.a/..;/%2e%2e%2f", "/.../.a/..;/%2e%2e%2f"},
           {"odd, but plain", "/a//{b}%5c?..\\", "/a//{b}%5c?..\\"},
           {"the server itself", "*", "*"},
       }) {
    INFO(std::string(row.why));
    CHECK(is_ambiguous(row.target) == (row.target != row.want));
    CHECK(normalised(row.target) == row.want);
  }
}

TEST_CASE("the index finds every pattern that covers a path") {
  const auto patterns = {"/a",       "/a/b",  "/A/**", "/*/b", "/**/b", "/**/b/**/a", "/a*b",
                         "/[a-b]/a", "/?/ab", "/K",    "/ß",   "/*",    "/**/"};
  const auto paths = {"/", "/a", "/b", "/a/b", "/B/A", "/b/b/a", "/ab", "/a/a/ab", "/a.b", "/%E2%84%AA", "/%E1%BA%9E"};
  for (const Reading reading : {Reading::narrow, Reading::broad}) {
    std::deque<PathPattern> compiled;
    std::vector<PathIndex::Item> items;
    for (const char* text : patterns) items.push_back({&compiled.emplace_back(text, reading), items.size()});
    const PathIndex index(items);
    for (const std::string text : paths) {
      std::vector<std::size_t> found;
      index.add_candidates(*RequestPath::of(text), found);
      for (const auto& [pattern, id] : items) {
        if (pattern->covers(*RequestPath::of(text)))
          CHECK_MESSAGE(std::ranges::count(found, id) == 1, text, " by ", id);
      }
    }
  }
}

TEST_CASE("the index leaves few patterns to try, wherever they differ") {
  std::deque<PathPattern> compiled;
  std::vector<PathIndex::Item> items;
  for (int number = 1000; number < 2000; ++number) {
    for (const std::string& text :
         {fmt::format("/repositories/{}/**", number), fmt::format("/repositories/*/{}", number)})
      items.push_back({&compiled.emplace_back(text, Reading::broad), items.size()});
  }
  std::vector<std::size_t> found;
  PathIndex(items).add_candidates(*RequestPath::of("/repositories/1500/1600"), found);
  CHECK(found.size() == 3);
}
