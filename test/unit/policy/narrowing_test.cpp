#include "policy/narrowing.hpp"

#include <doctest/doctest.h>

#include "control/embedder_messages.hpp"
#include "policy/network_keys.hpp"
#include "policy/settings/load.hpp"

using namespace srt;

namespace {

using Kind = Question::Kind;

Settings settings_with(std::string_view members) {
  auto loaded = parse_settings(fmt::format("network: {{{}}}", members), "test.yaml", Program::proxy);
  REQUIRE_MESSAGE(loaded, loaded.error().message);
  return std::move(loaded->settings);
}

std::shared_ptr<const NetworkPolicy> policy_of(std::string_view members) {
  return std::make_shared<NetworkPolicy>(settings_with(members).network);
}

std::shared_ptr<const NetworkPolicy> under(std::string_view operators, std::string_view launchers) {
  std::vector<std::string> warnings;
  return narrowed(policy_of(operators), settings_with(launchers).network, warnings).value();
}

OrRefusal<> post(const NetworkPolicy& policy, std::string_view path, const Answers& answers = {}) {
  Decision decision = policy.judge("a.test", 443, Sight::requests, answers);
  if (!decision) return failure_of(decision);
  return policy.judge_request(*decision, {"POST", path, {}}, answers);
}

// Gives these answers in turn, and says what was asked and how it ended.
std::string dialogue(const NetworkPolicy& policy, std::string_view path, std::initializer_list<bool> replies) {
  constexpr std::array names = {"host? ", "rule? ", "condition? "};
  std::string text;
  Answers answers;
  for (const auto* reply = replies.begin(); true; ++reply) {
    const OrRefusal<> judged = post(policy, path, answers);
    if (judged) return text + "allowed";
    if (!judged.error().question || reply == replies.end()) return text + judged.error().reason;
    text += names.at(std::to_underlying(judged.error().question->kind));
    answers.add(*judged.error().question, *reply);
  }
}

}  // namespace

TEST_CASE("a launcher's lists narrow the operator's, and never widen them") {
  const auto policy =
      under("allowedDomains: [a.test, b.test], deniedDomains: [d.test]", "allowedDomains: [a.test, c.test, d.test]");
  CHECK(policy->judge("a.test", 443, Sight::nothing));
  for (const char* host : {"b.test", "c.test", "d.test"}) CHECK_FALSE(policy->judge(host, 443, Sight::nothing));
}

TEST_CASE("the request rules and switches of both hold") {
  const auto policy = under(
      "allowedDomains: [a.test], tlsTerminate: {}, denyWrite: [a.test/one], stripResponseHeaders: [x-one], "
      "refuseOpaqueTunnels: true, requireHostMatch: true",
      "allowWrite: [a.test], denyWrite: [a.test/two], stripResponseHeaders: [x-two], checkServerName: false, "
      "tlsTerminate: {excludeDomains: [a.test]}, ambiguousRequestTarget: asSpelled");
  CHECK_FALSE(post(*policy, "/one"));
  CHECK_FALSE(post(*policy, "/two"));
  CHECK(post(*policy, "/three"));
  CHECK((policy->strips("X-One") && policy->strips("X-Two")));
  CHECK_FALSE(policy->judge_opacity());
  CHECK(policy->terminates({*Host::parse("a.test"), 443}));
  CHECK((policy->settings().require_host_match && policy->settings().check_server_name == true));
  CHECK_FALSE(policy->settings().ambiguous_request_target);
}

TEST_CASE("termination cannot open what the operator keeps shut") {
  CHECK(under("", "tlsTerminate: {}")->terminates({*Host::parse("a.test"), 443}));
  CHECK_FALSE(under("refuseOpaqueTunnels: true", "tlsTerminate: {}")->terminates({*Host::parse("a.test"), 443}));
}

TEST_CASE("a launcher may not choose a route or name a file") {
  CHECK(check_untrusted(settings_with("tlsTerminate: {}")));
  for (const char* members :
       {"parentProxy: {http: 'http://a.test'}", "parentProxy: {noProxy: '*'}", "httpProxyPort: 1", "socksProxyPort: 1",
        "mitmProxy: {socketPath: /a, domains: [a.test]}", "tlsTerminate: {caCertPath: /a, caKeyPath: /b}"}) {
    INFO(members);
    CHECK_FALSE(check_untrusted(settings_with(members)));
  }
}

TEST_CASE("an answer lifts only the refusal that asked for it") {
  CHECK(dialogue(*policy_of(""), "/", {true}) == "host? allowed");
  CHECK(dialogue(*policy_of("strictAllowlist: true"), "/", {true}) == "host is not on the allow list");
  CHECK(dialogue(*policy_of("deniedDomains: [a.test]"), "/", {true}) == "host is on the deny list");
  CHECK(dialogue(*under("", ""), "/", {true}) == "host is not on the allow list");
  CHECK(dialogue(*under("", "allowedDomains: [a.test]"), "/", {true}) == "host? allowed");

  const auto rules = policy_of(R"(tlsTerminate: {}, allowWrite: [a.test/open, {path: a.test/if, when: 1}],
      askWrite: [a.test/ask], denyWrite: [a.test/ask/never, {path: a.test/open/x, unless: [{when: 2}]}])");
  CHECK(dialogue(*rules, "/ask", {true}) == "rule? allowed");
  CHECK(dialogue(*rules, "/ask/never", {true}) == "a network rule denies this");
  CHECK(dialogue(*rules, "/other", {true}) == "rule? allowed");
  CHECK(dialogue(*rules, "/if", {true}) == "condition? allowed");
  CHECK(dialogue(*rules, "/if", {false}) == "condition? request is not on the allow list");
  CHECK(dialogue(*rules, "/open/x", {true}) == "condition? allowed");
  CHECK(dialogue(*rules, "/open/x", {false}) == "condition? a network rule denies this");
}

TEST_CASE("a question reaches the host whole, and an answer that is not plain fails") {
  const control::Ask sent{7,   {Kind::condition, "a.test/x", "why", "session", json::Array{1}},       "id", "a.test",
                          443, control::Ask::Request{"POST", "https://a.test/x", {{"name", "value"}}}};
  const std::string frame = control::encode(sent);
  const auto decoded = control::decode_to_host(std::string_view(frame).substr(4));
  REQUIRE(decoded);
  CHECK(control::encode(std::get<control::Ask>(*decoded)) == frame);

  const auto answer = control::decode_from_host(R"({"t":"answer","proto":1,"id":7,"verdict":true})");
  CHECK(std::get<control::Answer>(answer.value()).verdict == control::Answer::Verdict::failed);
}

TEST_CASE("a network key that the table does not open to launchers is the operator's") {
  NetworkSettings settings = settings_with("allowedDomains: [a.test], denyWrite: [a.test], tlsTerminate: {}").network;
  CHECK(operators_key_in(settings).empty());
  settings.given_keys.emplace_back("keyWithNoRow");
  CHECK(operators_key_in(settings) == "network.keyWithNoRow");
  CHECK(operators_key_in(settings_with("allowedDomains: [], httpProxyPort: 8080").network) == "network.httpProxyPort");
}
