#include "policy/matcher.hpp"

#include <doctest/doctest.h>

#include <list>
#include <random>

#include "base/text.hpp"

using namespace srt;

namespace {

// What the manual says, one workload after another.
std::string find_in_order(const std::list<Match>& workloads, const Identity& client) {
  bool login_would_help = false;
  bool password_was_wrong = false;
  for (const Match& match : workloads) {
    if (!match.is_met_apart_from_login(client)) continue;
    if (!match.needs_login()) return password_was_wrong ? "login" : match.name;
    login_would_help = true;
    if (client.login == nullptr || client.login->user != match.user()) continue;
    if (client.login->password_hash == match.settings.password_hash) return match.name;
    password_was_wrong = true;
  }
  return login_would_help ? "login" : "no_workload";
}

std::string found_by(const WorkloadMatcher& matcher, const Identity& client) {
  const auto found = matcher.find(client);
  return found ? (*found)->name : std::string(name_of(found.error().cause));
}

struct Dice {
  std::string pick(std::string_view words) {
    const auto all = split(words, ' ');
    return std::string(all[random() % all.size()]);
  }
  std::vector<std::string> some(std::string_view words) {
    std::vector<std::string> list(random() % 2 == 0 ? 0 : 1 + random() % 9);
    for (std::string& item : list) item = pick(words);
    return list;
  }
  MatchSettings conditions() {
    MatchSettings match{.listeners = some("a b c"), .client_names = some("x y z")};
    for (const std::string& range : some("10.0.0.1 10.0.0.2 10.0.0.0/30 10.0.0.0/8 11.0.0.0/8 ::1 ::/0"))
      match.sources.push_back(*IpRange::parse(range));
    if (random() % 8 == 0) match.user_ids = {static_cast<std::uint32_t>(random() % 2)};
    if (random() % 2 == 0) return match;
    match.user = pick("u v");
    match.password_hash = pick("p q");
    return match;
  }

  std::mt19937 random;
};

MatchSettings from_range(std::string_view range) { return {.sources = {*IpRange::parse(range)}}; }

}  // namespace

TEST_CASE("the index finds what a search in order would, while workloads come and go") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Dice dice{std::mt19937(seed)};
    std::list<Match> workloads;
    WorkloadMatcher matcher;
    for (std::uint32_t step = 0; step < 300; ++step) {
      matcher.add(workloads.emplace_back(std::to_string(step), dice.conditions(), step));
      if (workloads.size() > 12) {
        const auto leaving = std::next(workloads.begin(), static_cast<long>(dice.random() % workloads.size()));
        matcher.remove(*leaving);
        workloads.erase(leaving);
      }
      const std::string listener = dice.pick("a b c");
      const std::vector<std::string> names = dice.some("x y z");
      const Login login{dice.pick("u v w"), dice.pick("p q")};
      const Identity client{listener, IpAddress::parse(dice.pick("10.0.0.1 10.0.0.3 10.9.9.9 12.0.0.1 ::1 none")),
                            names, step % 4 == 0 ? std::optional(1U) : std::nullopt, step % 3 == 0 ? nullptr : &login};
      INFO(seed, " ", step);
      REQUIRE(found_by(matcher, client) == find_in_order(workloads, client));
    }
  }
}

TEST_CASE("the admin API's workloads come before the file's, the more specific first") {
  const std::list<Match> workloads{{"file", from_range("10.0.0.1"), 0},
                                   {"anyone", {}, std::nullopt},
                                   {"wide", from_range("10.0.0.0/8"), std::nullopt},
                                   {"narrow", from_range("10.0.0.0/24"), std::nullopt},
                                   {"u", {.password_hash = "p"}, std::nullopt}};
  WorkloadMatcher matcher;
  for (const Match& match : workloads) matcher.add(match);
  const Login login{"u", "p"};
  const Identity client{.source = IpAddress::parse("10.0.0.1"), .login = &login};
  for (auto best = workloads.rbegin(); best != workloads.rend(); matcher.remove(*best++))
    CHECK(found_by(matcher, client) == best->name);
}

TEST_CASE("a rival takes some of the same clients, and is just as specific") {
  const Match first("first", {.sources = {*IpRange::parse("10.0.0.1"), *IpRange::parse("10.0.0.2")}}, std::nullopt);
  WorkloadMatcher matcher;
  matcher.add(first);
  CHECK(matcher.rival_of({"second", from_range("10.0.0.2"), std::nullopt}) == &first);
  CHECK(matcher.rival_of({"first", from_range("10.0.0.2"), std::nullopt}) == nullptr);
  CHECK(matcher.rival_of({"second", from_range("10.0.0.0/30"), std::nullopt}) == nullptr);
}

TEST_CASE("a token is tried on few workloads, whichever claim tells them apart") {
  std::list<Match> workloads;
  WorkloadMatcher matcher;
  for (int number = 0; number < 1000; ++number) {
    const std::string own = std::to_string(number);
    const std::vector<ClaimCondition> claims{{{"ref"}, {"main"}}, {{"sub"}, {"repo:" + own + ":*"}}};
    matcher.add(workloads.emplace_back(
        own, MatchSettings{.token = std::make_shared<TokenSettings>("", "ci", "srt", claims)}, std::nullopt));
  }
  const Token token{
      .claims = *json::parse(R"({"ref": "main", "sub": "repo:77:job"})"), .issuer = "ci", .audiences = {"srt"}};
  const Login login{.token = "e.."};
  const Identity client{.login = &login, .token = &token};
  int tried = 0;
  const auto verifies = [&](const Match&) { return ++tried > 0; };
  CHECK(matcher.find(client, verifies).value()->name == "77");
  CHECK(tried <= 2);
  for (const Match& match : workloads) matcher.remove(match);
  CHECK_FALSE(matcher.find(client, verifies));
}
