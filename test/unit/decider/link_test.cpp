#include "decider/link.hpp"

#include <doctest/doctest.h>

#include "base/units.hpp"

namespace srt::decider {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view hello = R"({"t":"hello","proto":1,"allowedDomains":[],"deniedDomains":[]})";

std::string framed(std::string_view payload) {
  std::string frame;
  append_frame(frame, payload);
  return frame;
}

std::string verdict_frame(Link::Id id, std::string_view action) {
  return framed(fmt::format(R"({{"t":"verdict","id":{},"action":{}}})", id, action));
}
std::string allow(Link::Id id) { return verdict_frame(id, R"("allow")"); }
std::string deny(Link::Id id) { return verdict_frame(id, R"("deny","status":403)"); }
std::string need(Link::Id id, std::size_t max = 4) {
  return verdict_frame(id, fmt::format(R"("need_body","max":{})", max));
}

std::string describe(const Link::Event& event) {
  const auto* ruling = std::get_if<Ruling>(&event);
  if (ruling == nullptr) return "hello";
  std::string_view name = std::array{"allow", "deny", "need", "timeout"}.at(ruling->verdict.index());
  const auto* unavailable = std::get_if<Unavailable>(&ruling->verdict);
  if (unavailable != nullptr && unavailable->why == Unavailable::Why::no_room_for_body) name = "full";
  return fmt::format("{} {}", name, ruling->id);
}

// A link that is past the hellos, and a clock.
struct Greeted {
  Greeted() {
    CHECK(sent() == framed(R"({"t":"hello","proto":1})"));
    CHECK(hear(framed(hello)) == "hello;");
  }

  Link::Id ask(std::optional<std::uint64_t> body_size = {}) { return link.ask({R"("path":"/")", body_size}, now); }

  std::string sent() {
    std::string output(link.output());
    link.consume_output(output.size());
    return output;
  }

  // The events that follow, as text.
  std::string hear(std::string_view bytes) {
    link.receive(bytes);
    std::string events;
    while (true) {
      const auto event = link.next_event(now);
      if (!event) return events + "dead";
      if (!*event) return events;
      events += describe(**event) + ';';
    }
  }

  std::string wait(Link::Time time) {
    now += time;
    return hear("");
  }

  Link link;
  Link::Time now = 100s;
};

TEST_CASE("the decider's first frame must be its hello") {
  Link link;
  link.receive(allow(1));
  CHECK(!link.next_event(0s));
}

TEST_CASE_FIXTURE(Greeted, "ids count from 1, and verdicts come in any order and any pieces") {
  CHECK(ask() == 1);
  CHECK(ask() == 2);
  CHECK(sent() == framed(R"({"t":"req","id":1,"path":"/"})") + framed(R"({"t":"req","id":2,"path":"/"})"));
  std::string events;
  for (const char byte : deny(2) + allow(1)) events += hear({&byte, 1});
  CHECK(events == "deny 2;allow 1;");
  CHECK(!link.next_deadline());
}

TEST_CASE_FIXTURE(Greeted, "output may be taken a little at a time") {
  std::string want;
  std::string got;
  for (int turn = 0; turn < 20; ++turn) {
    want += framed(fmt::format(R"({{"t":"req","id":{},"path":"/"}})", ask()));
    got += link.output().substr(0, 25);
    link.consume_output(25);
  }
  CHECK(got + sent() == want);
}

TEST_CASE("only some orders of verdicts are legal") {
  struct Row {
    std::string_view why;
    std::string heard;
    std::string_view want;
  };
  for (const Row& row : {
           Row{"a deny while the body is read", need(1) + deny(1), "need 1;deny 1;"},
           Row{"an allow while it is read", need(1) + allow(1), "need 1;dead"},
           Row{"a second need_body", need(1) + need(1), "need 1;dead"},
           Row{"an id not issued", allow(2) + allow(1), "dead"},
           Row{"a second verdict", deny(1) + allow(1), "deny 1;dead"},
           Row{"need_body after the last", allow(1) + need(1), "allow 1;dead"},
           Row{"a second hello", framed(hello) + allow(1), "dead"},
           Row{"an empty frame", framed(""), "dead"},
           Row{"a length of 1 MiB", framed(std::string(mib, ' ')).substr(0, 4), ""},
           Row{"more, before its bytes come", framed(std::string(mib + 1, ' ')).substr(0, 4), "dead"},
       }) {
    INFO(row.why);
    Greeted peer;
    peer.ask();
    CHECK(peer.hear(row.heard) == row.want);
  }
}

TEST_CASE_FIXTURE(Greeted, "a dead link stays dead") {
  ask();
  CHECK(hear(framed("x")) == "dead");
  CHECK(hear(allow(1)) == "dead");
  CHECK(wait(5s) == "dead");
}

TEST_CASE_FIXTURE(Greeted, "an allow sent ahead of the body does not count once the body is shown") {
  link.receive(need(ask()) + allow(1));
  CHECK(describe(link.next_event(now).value().value()) == "need 1");
  link.show_body(1, "", false, now);
  CHECK(hear("") == "dead");
}

TEST_CASE_FIXTURE(Greeted, "each req and each body has five seconds, and reading the body has no timer") {
  ask();
  CHECK(wait(1s).empty());
  ask();
  CHECK(link.next_deadline() == 105s);
  CHECK(hear(need(1)) == "need 1;");
  CHECK(link.next_deadline() == 106s);
  CHECK(wait(4999ms).empty());
  CHECK(wait(1ms) == "timeout 2;");
  CHECK(wait(1h).empty());
  link.show_body(1, "", false, now);
  CHECK(wait(4999ms).empty());
  CHECK(wait(1ms) == "timeout 1;");
}

TEST_CASE_FIXTURE(Greeted, "the timer of a req does not end the wait that follows its body") {
  ask();
  CHECK(hear(need(ask())) == "need 2;");
  now += 1s;
  link.show_body(2, "", false, now);
  CHECK(wait(4s) == "timeout 1;");
  CHECK(wait(1s) == "timeout 2;");
}

TEST_CASE("an id that was given up takes the verdicts that it was still owed, in silence") {
  struct Row {
    std::string_view why;
    bool needed_body;
    std::string late;
    std::string_view want;
  };
  for (const Row& row : {
           Row{"an allow", false, allow(1), ""},
           Row{"need_body and a deny", false, need(1) + deny(1), ""},
           Row{"but not two last ones", false, allow(1) + deny(1), "dead"},
           Row{"or need_body twice", false, need(1) + need(1), "dead"},
           Row{"or after the last", false, deny(1) + need(1), "dead"},
           Row{"or a malformed one", false, verdict_frame(1, R"("deny")"), "dead"},
           Row{"an allow after need_body", true, allow(1), ""},
           Row{"but no second need_body", true, need(1), "dead"},
       }) {
    for (const bool timed_out : {true, false}) {
      INFO(row.why);
      Greeted peer;
      peer.ask();
      if (row.needed_body) peer.hear(need(1));
      if (timed_out) {
        peer.link.show_body(1, "", false, peer.now);
        CHECK(peer.wait(5s) == "timeout 1;");
      } else {
        peer.link.give_up(1);
      }
      CHECK(peer.hear(row.late) == row.want);
      CHECK(!peer.link.next_deadline());
    }
  }
}

TEST_CASE_FIXTURE(Greeted, "giving up withdraws a ruling that was not yet taken") {
  link.receive(allow(ask()));
  link.give_up(1);
  CHECK(hear("").empty());
  CHECK(hear(allow(1)) == "dead");
}

TEST_CASE_FIXTURE(Greeted, "a finished id is forgotten 4096 below the newest, and an open one never") {
  CHECK(hear(need(ask())) == "need 1;");
  CHECK(hear(need(ask())) == "need 2;");
  for (int id = 3; id <= 4099; ++id) hear(allow(ask()));
  CHECK(hear(allow(3) + need(3) + need(3)).empty());
  CHECK(hear(deny(1)) == "deny 1;");
  link.give_up(2);
  SUBCASE("4095 below") { CHECK(hear(allow(4)) == "dead"); }
  SUBCASE("an old id leaves no mark on the one that shares its slot") { CHECK(hear(allow(4098)) == "dead"); }
}

TEST_CASE("a body frame has at most the bytes asked for, and says if there are more") {
  struct Row {
    std::string_view data;
    bool cut;
    std::string_view want;
  };
  for (const Row& row :
       {Row{"", false, R"("")"}, Row{"abcd", false, R"("YWJjZA==")"}, Row{"abcd", true, R"("YWJjZA==","cut":true)"},
        Row{"abcde", false, R"("YWJjZA==","cut":true)"}}) {
    Greeted peer;
    peer.hear(need(peer.ask()));
    peer.sent();
    peer.link.show_body(1, row.data, row.cut, peer.now);
    CHECK(peer.sent() == framed(fmt::format(R"({{"t":"body","id":1,"data":{}}})", row.want)));
    CHECK(peer.hear(allow(1)) == "allow 1;");
  }
}

TEST_CASE_FIXTURE(Greeted, "no body is shown after the last ruling") {
  hear(need(ask()) + deny(1));
  sent();
  link.show_body(1, "abcd", false, now);
  link.give_up(1);
  CHECK(sent().empty());
  CHECK(hear(deny(1)) == "dead");
}

TEST_CASE_FIXTURE(Greeted, "bodies reserve their size or else the maximum, out of 64 MiB, until the last verdict") {
  CHECK(hear(need(ask(), 32 * mib)) == "need 1;");
  CHECK(hear(need(ask(32 * mib - 1), 32 * mib)) == "need 2;");
  CHECK(hear(need(ask(mib), 1)) == "need 3;");
  CHECK(hear(need(ask(0), mib)) == "need 4;");
  link.show_body(1, "", false, now);
  CHECK(hear(need(ask(), 1)) == "full 5;");
  CHECK(hear(allow(5)).empty());

  SUBCASE("an allow frees it") { hear(allow(1)); }
  SUBCASE("a deny") { hear(deny(1)); }
  SUBCASE("a time-out") { wait(5s); }
  SUBCASE("giving up") { link.give_up(1); }
  CHECK(hear(need(ask(), 32 * mib)) == "need 6;");
  CHECK(hear(need(ask(), 1)) == "full 7;");
}

TEST_CASE_FIXTURE(Greeted, "a decider may leave 117 MiB unread, and no more") {
  const Question large{std::string(mib - 32, ' ')};
  for (int count = 0; count < 117; ++count) std::ignore = link.ask(large, now);
  CHECK(hear("").empty());
  std::ignore = link.ask(large, now);
  CHECK(hear("") == "dead");
}

}  // namespace
}  // namespace srt::decider
