#include <doctest/doctest.h>

#include <atomic>
#include <latch>

#include "libsrt/anchors.hpp"
#include "libsrt/callback_pool.hpp"
#include "libsrt/history.hpp"
#include "libsrt/overrides.hpp"

namespace srt::library {
namespace {

json::Value parsed(std::string_view text) { return json::parse(text).value(); }

Record record_of(const std::string& key, std::string target) {
  return {{.target = std::move(target)}, std::make_shared<Attribution>(key)};
}

TEST_CASE("an entry means the same once it is absolute") {
  struct Row {
    std::string_view why, list, entry, want;
  };
  for (const Row& row : {
           Row{"the directory", "allowWrite", R"(".")", R"({"path":"/w/[a]","literal":true})"},
           Row{"the home", "denyRead", R"("~/.ssh/")", R"({"path":"/h/.ssh","literal":true})"},
           Row{"another's home is a name", "denyRead", R"("~root")", R"({"path":"/w/[a]/~root","literal":true})"},
           Row{"a literal stays one", "denyRead", R"({"path":"*","literal":true})",
               R"({"path":"/w/[a]/*","literal":true})"},
           Row{"a rooted pattern may not end in a slash", "denyWrite", R"("*.d/")", R"("/w/[a]/*.d")"},
           Row{"a bare ** must go on granting nothing", "allowWrite", R"("**")", R"("/w/[a]/**/*")"},
           Row{"an allow must not reach /w/a", "allowRead", R"("*.c")", R"("/w/[[]a]/*.c")"},
           Row{"scratch space", "scratch", R"("~/.cache")", R"({"path":"/h/.cache","literal":true})"},
           Row{"a directory to make", "create", R"("~/state")", R"("/h/state")"},
           Row{"an absolute pattern", "allowRead", R"("/x/*")", R"("/x/*")"},
       }) {
    INFO(row.why);
    json::Value document = parsed(fmt::format(R"({{"filesystem":{{"{}":[{}]}}}})", row.list, row.entry));
    REQUIRE(anchor_file_rules(document, {"/w/[a]", "/h"}));
    CHECK(json::to_text(*document.find("filesystem")->find(row.list)) == fmt::format("[{}]", row.want));
  }
}

TEST_CASE("a path that has no absolute form is an error") {
  const json::Value document = parsed(R"({"filesystem":{"denyRead":["a","~/b"]}})");
  for (const Anchors& anchors : {Anchors{"/w", ""}, Anchors{"/\xff", "/h"}}) {
    json::Value copy = document;
    CHECK_FALSE(anchor_file_rules(copy, anchors));
  }
}

TEST_CASE("an update that the proxy cannot follow is warned of") {
  json::Value next =
      parsed(R"({"network":{"syntheticRange":"198.18.0.0/15","searchDomains":["a"],"transparent":false}})");
  Warnings warnings;
  keep_fixed_keys(next, parsed(R"({"network":{}})"), warnings);
  CHECK(json::to_text(next) == R"({"network":{"transparent":false}})");
  CHECK(warnings.size() == 2);
}

TEST_CASE("an update keeps what the proxy started with") {
  const json::Value first = parsed(R"({"network":{"tlsTerminate":{"caKeyPath":"/k"},"allowLocalPorts":[1,2]}})");
  json::Value next = parsed(R"({"network":{"tlsTerminate":{"maxTunnels":5},"allowLocalPorts":[2,3],
                                           "requireHostMatch":true}})");
  Warnings warnings;
  keep_fixed_keys(next, first, warnings);
  CHECK(json::to_text(next) ==
        R"({"network":{"tlsTerminate":{"maxTunnels":5,"caKeyPath":"/k"},"allowLocalPorts":[2]}})");
  CHECK(warnings.size() == 3);
}

TEST_CASE("a command's history is bounded, and no other's crowds it out") {
  History history;
  history.add(record_of("quiet", "only"));
  for (int i = 0; i < 1500; ++i) history.add(record_of("many", std::to_string(i)));
  for (int i = 0; i < 100; ++i) history.add(record_of("long", std::string(16 * kib, 'x')));
  CHECK(history.of_key("quiet").size() == 1);
  CHECK(history.of_key("many").size() == 1000);
  CHECK(history.of_key("many").front()->violation.target == "500");
  CHECK(history.of_key("long").size() == 16);
  CHECK(history.latest(1000).size() == 100);

  history.add(record_of("quiet", "again"));
  for (std::size_t i = 0; i < History::max_keys - 1; ++i) history.add(record_of(std::to_string(i), "x"));
  CHECK(history.of_key("many").empty());
  CHECK(history.of_key("quiet").size() == 2);
}

TEST_CASE("one owner's blocked jobs leave threads for others, and its further jobs wait") {
  const auto pool = std::make_shared<CallbackPool>(3, 2);
  std::latch released(1);
  std::latch other_ran(1);
  std::latch last_ran(1);
  std::atomic<int> extra_runs = 0;
  for (const std::uint64_t id : {1, 2}) REQUIRE(pool->add({id, "greedy", [&] { released.wait(); }}));
  REQUIRE(pool->add({3, "greedy", [&] { ++extra_runs; }}));
  REQUIRE(pool->add({4, "greedy", [&] { last_ran.count_down(); }}));
  REQUIRE(pool->add({5, "other", [&] { other_ran.count_down(); }}));
  other_ran.wait();
  CHECK_FALSE(last_ran.try_wait());

  pool->cancel(3);
  released.count_down();
  last_ran.wait();
  pool->close(std::chrono::minutes(1));
  CHECK(extra_runs == 0);
  CHECK_FALSE(pool->add({6, "late", [] {}}));
}

}  // namespace
}  // namespace srt::library
