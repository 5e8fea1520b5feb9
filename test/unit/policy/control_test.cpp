#include <doctest/doctest.h>

#include "control/launcher_messages.hpp"

namespace srt::control {
namespace {

std::string payload_of(const auto& message) { return encode(message).substr(4); }

TEST_CASE("an attachment asks for violations and brings an update only if it says so") {
  const json::Value settings = json::Object{{"network", 1}};
  const auto plain = decode_attach(payload_of(Attach{settings}));
  REQUIRE(plain);
  CHECK_FALSE(plain->update);
  CHECK_FALSE(plain->wants_violations);

  const auto full = decode_attach(payload_of(Attach{settings, json::Object{{"network", 2}}, true}));
  REQUIRE(full);
  CHECK(json::to_text(full->update.value_or(json::Value())) == R"({"network":2})");
  CHECK(full->wants_violations);
}

TEST_CASE("an attachment names the use of each socket") {
  const std::vector<SocketUse> uses{{Role::http}, {Role::socket_source}, {Role::published, 8000}};
  CHECK(decode_attach(payload_of(Attach{.settings = json::Object(), .sockets = uses})).value().sockets == uses);
  for (const char* sockets :
       {"7", R"([{"role":"novel"}])", R"([{"role":"published"}])", R"([{"role":"published","port":65536}])"}) {
    CHECK_FALSE(decode_attach(fmt::format(R"({{"t":"attach","proto":1,"settings":"{{}}","sockets":{}}})", sockets)));
  }
}

TEST_CASE("reports arrive as they were sent") {
  const auto report = decode_report(payload_of(Violation{"network-outbound", "a.test:443", "closed", "*.test"}));
  REQUIRE(report);
  CHECK(std::get<Violation>(*report).line() == "deny network-outbound a.test:443 (closed)");
  CHECK(std::get<Violation>(*report).rule == "*.test");

  const auto lost = decode_report(payload_of(Lost{7}));
  REQUIRE(lost);
  CHECK(std::get<Lost>(*lost).count == 7);
}

TEST_CASE("an update asks for no confirmation unless it says so") {
  CHECK_FALSE(std::get<Update>(*decode_news(R"({"t":"update","proto":1,"settings":"{}"})")).wants_done);
  CHECK(std::get<Update>(*decode_news(payload_of(Update{.settings = json::Object(), .wants_done = true}))).wants_done);
  CHECK(std::holds_alternative<Done>(*decode_report(payload_of(Done()))));
}

TEST_CASE("a control message that is out of place or malformed is refused") {
  CHECK(decode_news(payload_of(Update{json::Object()})));
  CHECK_FALSE(decode_news(payload_of(Attach{json::Object()})));
  CHECK_FALSE(decode_news(R"({"t":"update","proto":2,"settings":"{}"})"));
  CHECK_FALSE(decode_news(R"({"t":"update","proto":1})"));
  CHECK_FALSE(decode_report(payload_of(Ready{})));
  CHECK_FALSE(decode_report(R"({"t":"lost","proto":1,"count":-1})"));
}

}  // namespace
}  // namespace srt::control
