#include "test/unit/proxy/fakes.hpp"

using namespace srt;
using fake::GateRig;
using fake::Lines;
using fake::outcome_of;

namespace {

constexpr std::string_view two_lists =
    "network: {allowedDomains: [a.test, '*.b.test:443'], deniedDomains: [bad.b.test]}";

struct AimedAttempt : Attempt {
  AimedAttempt(GateRig& rig, std::string_view host, std::uint16_t port = 443)
      : Attempt(rig.recorder, rig.client, Protocol::connect) {
    record.aim(host, port);
  }
};

OrRefusal<> settle(GateRig& rig, Attempt& attempt, fake::MemoryChannel& peer) {
  return rig.loop->run_until_done(rig.gate.settle(attempt, peer, [&] { return rig.gate.judge_connect(attempt); }));
}

}  // namespace

TEST_CASE("the gate admits what the lists allow, and names the cause of a refusal") {
  struct Row {
    std::string_view host;
    std::uint16_t port;
    std::string_view want;
  };
  GateRig rig(two_lists);
  for (const Row& row : {Row{"A.test.", 22, "allow"}, Row{"x.b.test", 443, "allow"}, Row{"x.b.test", 80, "not_listed"},
                         Row{"bad.b.test", 443, "deny_list"}, Row{"a.test\n", 443, "malformed_host"}}) {
    INFO(row.host);
    AimedAttempt attempt(rig, row.host, row.port);
    CHECK(outcome_of(rig.gate.judge_connect(attempt)) == row.want);
    CHECK(attempt.admission.has_value() == (row.want == "allow"));
  }
}

TEST_CASE("a tunnel that cannot be read is refused wherever requests must be seen") {
  const auto outcome = [](std::string_view more, std::optional<Dialect> dialect = {}) {
    GateRig rig(fmt::format("network: {{allowedDomains: [a.test], {}}}", more), dialect);
    AimedAttempt attempt(rig, "a.test");
    return outcome_of(rig.gate.judge_connect(attempt));
  };
  CHECK(outcome("refuseOpaqueTunnels: true") == "opaque_tunnel");
  CHECK(outcome("refuseOpaqueTunnels: true, tlsTerminate: {}") == "allow");
  CHECK(outcome("", Dialect::for_decider()) == "opaque_tunnel");
}

TEST_CASE("the name in a tunnel's TLS hello must be allowed too") {
  GateRig rig(two_lists);
  const auto outcome = [&](std::optional<std::string_view> name) {
    AimedAttempt tunnel(rig, "a.test");
    REQUIRE(rig.gate.judge_connect(tunnel));
    return outcome_of(rig.gate.judge_server_name(tunnel, name));
  };
  CHECK(outcome("A.test") == "allow");
  CHECK(outcome("x.b.test") == "allow");
  CHECK(outcome("bad.b.test") == "server_name");
  CHECK(outcome(std::nullopt) == "server_name");
}

TEST_CASE("an unlisted host passes only on the embedder's yes, and a denied one is not asked about") {
  using enum control::Answer::Verdict;
  GateRig rig(two_lists, {}, /*is_sandboxed=*/true);
  rig.embedder.kinds = {Question::Kind::host};
  rig.embedder.script = {{.verdict = yes}, {.verdict = no}, {.verdict = failed}};
  rig.embedder.listed = "own.test";
  fake::MemoryChannel peer;
  Lines outcomes;
  for (const std::string_view host : {"c.test", "c.test", "c.test", "bad.b.test", "own.test"}) {
    AimedAttempt attempt(rig, host);
    outcomes.push_back(outcome_of(settle(rig, attempt, peer)));
  }
  CHECK(outcomes == Lines{"allow", "not_listed", "not_listed", "deny_list", "allow"});
  REQUIRE(rig.embedder.asked.size() == 3);
  CHECK(rig.embedder.asked[0].command_id == "build");

  peer.is_open = false;
  AimedAttempt abandoned(rig, "c.test");
  CHECK(outcome_of(settle(rig, abandoned, peer)) == "client_left");
}

TEST_CASE("new settings cut a client off only if they refuse what it has under way") {
  GateRig rig(two_lists);
  {
    AimedAttempt tunnel(rig, "a.test");
    REQUIRE(rig.gate.judge_connect(tunnel));
    REQUIRE(rig.gate.let_through(tunnel, Sight::nothing, std::nullopt));
    for (const std::string_view host : {"a.test", "c.test"}) {
      CHECK(!rig.client.why_cut());
      REQUIRE(rig.client.follow(
          fake::configuration_of(fmt::format("network: {{allowedDomains: [{}]}}", host), rig.configuration), {}));
      rig.gate.review(rig.client);
    }
    CHECK(rig.client.why_cut() == Cause::revoked);
  }
  CHECK(rig.audit_lines({"outcome", "ending", "cause"}) == Lines{"allow - -", "deny denied not_listed"});
}

TEST_CASE("a record has one ending, whatever it is told and however it is dropped") {
  GateRig rig(two_lists);
  const auto admitted = [&](const auto& end) {
    AimedAttempt attempt(rig, "a.test");
    REQUIRE(rig.gate.judge_connect(attempt));
    REQUIRE(rig.gate.let_through(attempt, Sight::nothing, std::nullopt));
    attempt.record.count(Direction::to_origin, 7);
    end(attempt.record);
  };
  admitted([](Record& record) { record.finish(), record.finish({Cause::origin_reset}); });
  admitted([](Record& record) { record.finish({Cause::bad_response}), record.finish(); });
  admitted([](Record& /*dropped*/) {});
  admitted([](Record& record) { record.client().cut(Cause::shutdown); });
  Lines endings = rig.audit_lines({"ending", "cause", "bytesToOrigin"});
  CHECK(std::erase(endings, "- - -") == 4);
  CHECK(endings == Lines{"completed - 7", "failed response 7", "cancelled client_left 7", "cut shutdown 7"});
}

TEST_CASE("a sandbox hears of what the policy refuses, and not of what merely fails") {
  GateRig rig(two_lists, {}, /*is_sandboxed=*/true);
  AimedAttempt refused(rig, "c.test");
  refused.record.finish(rig.gate.judge_connect(refused).error());
  AimedAttempt failed(rig, "a.test");
  failed.record.finish({Cause::dial_failed});
  REQUIRE(rig.violations.size() == 1);
  CHECK(rig.violations[0].starts_with("deny network-outbound c.test:443"));
}
