#include "proxy/request/phases.hpp"

#include <fcntl.h>

#include "base/frame.hpp"
#include "proxy/request/exchange.hpp"
#include "test/unit/proxy/fakes.hpp"

using namespace srt;
using fake::Lines;
using fake::outcome_of;

namespace {

http::Head head_of(std::string_view lines, http::Parser::Kind kind) {
  std::string text;
  for (const std::string_view line : split(lines, '\n')) text.append(line).append("\r\n");
  std::string_view input = text += "\r\n";
  return http::Parser(kind, 16 * kib).read_head(input).value().value();
}

std::string fields_of(const http::Head& head) {
  std::string text;
  for (const Field& field : head.fields) text += fmt::format("{}: {};", field.name, field.value);
  return text;
}

// One request of a client that is held in memory.
struct PhaseRig : fake::GateRig {
  PhaseRig(std::string_view yaml, std::string_view head, std::deque<std::string> body = {}) : GateRig(yaml) {
    channel.pieces = std::move(body);
    request.emplace(recorder, client, &channel, nullptr, head_of(head, http::Parser::Kind::request));
  }

  // The phase that refuses, and why.
  std::string judge() {
    for (const JudgingPhase& phase : judging_phases) {
      if (const auto judged = phase.run(*request, gate); !judged)
        return fmt::format("{}: {}", phase.name, outcome_of(judged));
    }
    return "allow";
  }

  OrRefusal<> prepare() {
    REQUIRE(judge() == "allow");
    if (auto edited = edit(*request); !edited) return edited;
    return loop->run_until_done(add_credentials(*request, *loop, limits.stall));
  }

  OrRefusal<Disposition> exchange_with(fake::MemoryChannel& origin) {
    REQUIRE(prepare());
    REQUIRE(gate.let_through(request->attempt, Sight::requests, std::nullopt));
    SentBody sent;
    Exchange exchange(*request, origin, sent, responder, *loop, limits);
    return loop->run_until_done(exchange.run());
  }

  // An empty verdict stands for the decider's death.
  OrRefusal<> consult(std::string_view verdict) {
    REQUIRE(judge() == "allow");
    std::array<int, 2> from{};
    REQUIRE(::pipe2(from.data(), O_NONBLOCK) == 0);
    std::array<int, 2> to{};
    REQUIRE(::pipe2(to.data(), O_NONBLOCK) == 0);
    Fd deciders_output(from[1]);
    const Fd deciders_input(to[0]);
    const auto say = [&](std::string_view payload) {
      std::string frame;
      append_frame(frame, payload);
      REQUIRE(write_all(deciders_output.get(), frame));
    };
    const auto link = DeciderLink::open(*loop, recorder.metrics(), Fd(from[0]), Fd(to[1]));
    request->attempt.decider = std::make_shared<Decider::Session>(std::nullopt, false, link);
    say(R"({"t":"hello","proto":1,"allowedDomains":[],"deniedDomains":[]})");
    REQUIRE(loop->run_until_done(link->hello()));
    Event finished;
    Job<OrRefusal<>> consulting(*loop, consult_decider(*request, *loop, limits.stall), &finished);
    loop->run_until_done(sleep_for(*loop, 1ms));
    if (verdict.empty()) deciders_output.reset();
    if (!verdict.empty()) say(fmt::format(R"({{"t":"verdict","id":1,{}}})", verdict));
    while (!consulting.done()) loop->run_until_done(sleep_for(*loop, 1ms));
    return consulting.take();
  }

  Lines endings(std::initializer_list<std::string_view> names) {
    request.reset();
    return audit_lines(names);
  }

  Limits limits;
  Drain drain;
  Responder responder{limits, drain};
  fake::MemoryChannel channel;
  std::optional<Request> request;
};

constexpr std::string_view one_host = "network: {allowedDomains: [a.test]}";
constexpr std::string_view plain_get = "GET http://a.test/x HTTP/1.1\nHost: a.test";

std::string_view with_secret() {
  ::setenv("PHASES_TOKEN", "made-up-secret", 1);
  return R"({network: {allowedDomains: [a.test, b.test], tlsTerminate: {}},
             credentials: {inject: [{hosts: [a.test], env: PHASES_TOKEN, as: bearer}]}})";
}

}  // namespace

TEST_CASE("each judging phase refuses what is its to refuse, and they run in order") {
  struct Row {
    std::string_view head, want;
  };
  for (const Row& row : {
           Row{"GET http://a.test/docs HTTP/1.1\nHost: a.test", "allow"},
           Row{"GET /docs HTTP/1.1\nHost: a.test", "target: bad_request"},
           Row{"TRACE http://b.test/private HTTP/1.1", "gate: not_listed"},
           Row{"GET http://a.test/private HTTP/1.1", "check: bad_request"},
           Row{"GET http://a.test/ HTTP/1.1\nHost: b.test", "check: misdirected"},
           Row{"GET http://a.test/ HTTP/1.1\nHost: a.test\nExpect: more", "check: bad_request"},
           Row{"TRACE http://a.test/ HTTP/1.1\nHost: a.test", "check: method_refused"},
           Row{"GET http://a.test/docs/../private HTTP/1.1\nHost: a.test", "check: ambiguous_target"},
           Row{"GET http://a.test/private HTTP/1.1\nHost: a.test", "rules: rule"},
           Row{"GET http://a.test/private#x HTTP/1.1\nHost: a.test", "rules: rule"},
       }) {
    INFO(row.head);
    constexpr std::string_view strict =
        "network: {allowedDomains: [a.test], denyRead: [a.test/private], requireHostMatch: true, tlsTerminate: {}}";
    CHECK(PhaseRig(strict, row.head).judge() == row.want);
  }
}

TEST_CASE("a request passes the decider only on an allow, whose edits are then made") {
  CHECK(outcome_of(PhaseRig(one_host, plain_get).consult(R"("action":"deny","status":403)")) == "decider");
  CHECK(outcome_of(PhaseRig(one_host, plain_get).consult(R"("action":"maybe")")) == "decider_unavailable");
  CHECK(outcome_of(PhaseRig(one_host, plain_get).consult("")) == "decider_unavailable");

  PhaseRig rig(one_host, "GET http://a.test/x HTTP/1.1\nHost: a.test\nCookie: c\nAccept: a");
  REQUIRE(rig.consult(R"("action":"allow","removeHeaders":["cookie"])"));
  REQUIRE(edit(*rig.request));
  CHECK(fields_of(rig.request->head) == "Host: a.test;Accept: a;");
}

TEST_CASE("editing leaves a head in origin form, with our Host and nothing that was meant for us") {
  PhaseRig rig(
      one_host,
      "GET http://A.test:80/x?y HTTP/1.1\nAccept: a\nHost: b.test\nProxy-Authorization: p\nConnection: z\nZ: 1");
  REQUIRE(rig.prepare());
  CHECK(rig.request->head.target == "/x?y");
  CHECK(fields_of(rig.request->head) == "Host: a.test;Accept: a;");
}

TEST_CASE("a credential is added for its host alone, and only over TLS") {
  const auto authorization = [](std::string_view url) -> std::string {
    PhaseRig rig(with_secret(), fmt::format("GET {} HTTP/1.1\nHost: a.test", url));
    REQUIRE(rig.prepare());
    const std::string* value = rig.request->head.find("authorization");
    return value != nullptr ? *value : "none";
  };
  CHECK(authorization("https://a.test/") == "Bearer made-up-secret");
  CHECK(authorization("http://a.test/") == "none");
  CHECK(authorization("https://b.test/") == "none");
}

TEST_CASE("an exchange carries both bodies, hides the secret, and records what it did") {
  PhaseRig rig(with_secret(), "PUT https://a.test/x HTTP/1.1\nHost: a.test\nContent-Length: 5", {"12", "345"});
  fake::MemoryChannel origin;
  origin.head = head_of("HTTP/1.1 201 Created\nTransfer-Encoding: chunked", http::Parser::Kind::response);
  origin.pieces = {"a made-up", "-secret"};
  origin.answers_after_request = true;
  CHECK(rig.exchange_with(origin) == Disposition::keep_alive);
  CHECK(origin.sent_body == "12345");
  CHECK(rig.channel.sent_body == "a **************");
  CHECK(rig.endings({"ending", "status", "bytesToOrigin", "bytesToClient", "credentials"}).back() ==
        "completed 201 5 16 [PHASES_TOKEN]");
}

TEST_CASE("a response that is cut is not ended for the client, and is recorded as a failure") {
  PhaseRig rig(one_host, plain_get);
  fake::MemoryChannel origin;
  origin.head = head_of("HTTP/1.1 200 OK\nContent-Length: 9", http::Parser::Kind::response);
  origin.pieces = {"123"};
  origin.after = http::Channel::NoInput::ended;
  CHECK(rig.exchange_with(origin) == Disposition::drop);
  CHECK(!rig.channel.was_ended);
  CHECK(rig.endings({"ending", "cause", "status", "bytesToClient"}).back() == "failed response 200 3");
}

TEST_CASE("a refusal is answered and recorded as the table of causes says") {
  struct Row {
    Cause cause;
    Disposition disposition;
    std::string_view line;
  };
  for (const Row& row : {Row{Cause::deny_list, Disposition::keep_alive, "deny denied 403"},
                         Row{Cause::bad_request, Disposition::close, "deny denied 400"},
                         Row{Cause::dial_failed, Disposition::keep_alive, "fail failed 502"}}) {
    PhaseRig rig(one_host, plain_get);
    Request& request = *rig.request;
    CHECK(rig.loop->run_until_done(rig.responder.refuse(request.attempt.record, {row.cause, "why"}, request.head,
                                                        rig.channel)) == row.disposition);
    CHECK(rig.channel.sent_head.status == info_of(row.cause).answer.status);
    CHECK(rig.endings({"outcome", "ending", "status"}) == Lines{std::string(row.line)});
  }
}
