#include <doctest/doctest.h>

#include "base/text.hpp"
#include "policy/settings/load.hpp"
#include "proxy/ingress/name_service.hpp"

namespace srt {
namespace {

using namespace std::string_literals;

constexpr char type_a = 1;
constexpr char type_txt = 16;
constexpr char type_aaaa = 28;

std::string header() { return "id\x01\0\0\1\0\0\0\0\0\0"s; }

// A `|` stands for a dot within a label.
std::string query(std::string_view name, char type = type_a) {
  std::string message = header();
  for (const std::string_view label : split(name, '.'))
    message.append(1, static_cast<char>(label.size())).append(label);
  std::ranges::replace(message, '|', '.');
  return message + std::string{0, 0, type, 0, 1};
}

NetworkPolicy policy() {
  const auto* text = R"({"network": {"allowedDomains": ["a.test", "*.b.test", "192.0.2.7"]}})";
  return NetworkPolicy(parse_settings(text, "test.json", Program::proxy).value().settings.network);
}

std::string outcome(const std::string& message) {
  const auto [reply, refusal, name] = NameService("Box").answer(message, policy(), 0ms);
  if (refusal) return fmt::format("{}: {}", name, refusal->reason);
  if (reply.empty()) return "silence";
  if (const int code = reply[3] & 15; code != 0) return fmt::format("code {}", code);
  if (reply[7] == 0) return "no record";
  const std::string_view data = std::string_view(reply).substr(message.size() + 12);
  return IpAddress::from_bytes(std::vector<std::uint8_t>(data.begin(), data.end())).text();
}

TEST_CASE("each query gets the answer that its name and type call for") {
  struct Row {
    std::string_view why;
    std::string message, want;
  };
  const std::string label(63, 'x');
  const std::string long_name = fmt::format("{0}.{0}.{0}.{1}.b.test", label, label.substr(9));
  for (const Row& row : {
           Row{"an allowed name", query("A.Test"), "240.0.0.1"},
           Row{"has no other record", query("a.test", type_aaaa), "no record"},
           Row{"nor have its services", query("_grpc_config._tcp.a.test", type_txt), "no record"},
           Row{"but those are no hosts", query("_x.a.test"), "_x.a.test: host is not on the allow list"},
           Row{"any type is a violation", query("C.test", type_txt), "c.test: host is not on the allow list"},
           Row{"a dot in a label parts nothing", query("a|test"), R"(a\046test: malformed host)"},
           Row{"bytes are shown as text", query("\n\xff.b.test"), R"(\010\255.b.test: malformed host)"},
           Row{"localhost is the sandbox", query("app.localhost", type_aaaa), "::1"},
           Row{"and so is the machine", query("box"), "127.0.0.1"},
           Row{"an address is no name", query("192.0.2.7"), "code 3"},
           Row{"reverse lookups find nothing", query("7.2.0.192.in-addr.arpa", 12), "code 3"},
           Row{"the root", header() + "\0\0\2\0\1"s, "no record"},
           Row{"the longest name", query(long_name), "240.0.0.1"},
           Row{"a longer one", query("x." + long_name), "code 1"},
           Row{"a long label", query(label + "x.b.test"), "code 1"},
           Row{"a pointer", header() + "\xc0\x0c\0\1\0\1"s, "code 1"},
           Row{"a cut question", query("a.test").substr(0, 23), "code 1"},
           Row{"two questions", query("a.test").replace(5, 1, "\2"), "code 1"},
           Row{"another class", query("a.test").replace(23, 1, "\3"), "code 4"},
           Row{"another opcode", query("a.test").replace(2, 1, "\x28"), "code 4"},
           Row{"a response", query("a.test").replace(2, 1, "\x81"), "silence"},
           Row{"less than a header", "id", "silence"},
       }) {
    INFO(row.why);
    CHECK(outcome(row.message) == row.want);
  }
}

TEST_CASE("a reply repeats the question as it was spelt, and nothing that followed") {
  const std::string asked = query("A.tEst");
  CHECK(NameService("").answer(asked + "options", policy(), 0ms).reply ==
        "id\x81\x80\0\1\0\1\0\0\0\0"s + asked.substr(12) + "\xc0\x0c\0\1\0\1\0\0\0\x1e\0\4\xf0\0\0\1"s);
}

TEST_CASE("a client that takes options is told why a name is refused, in whole characters") {
  const std::string question = query("c.test").substr(12);
  const std::string asked = query("c.test").replace(11, 1, "\1") + "\0\0\x29\4\xd0\0\0\0\0\0\0"s;
  CHECK(NameService("").answer(asked, policy(), 0ms).reply == "id\x81\x83\0\1\0\0\0\0\0\1"s + question +
                                                                  "\0\0\x29\2\0\0\0\0\0\0\x23\0\x0f\0\x1f\0\x0f"s +
                                                                  "host is not on the allow list");
  CHECK(NameService("").answer(query("c.test"), policy(), 0ms).reply == "id\x81\x83\0\1\0\0\0\0\0\0"s + question);

  std::string reason;
  for (int count = 0; count < 400; ++count) reason += "é";
  const std::string cut = dns::refusal_of(*dns::parse_query(asked), reason);
  CHECK(cut.size() == 511);
  CHECK(cut.ends_with("é"));
}

TEST_CASE("the queries of one lookup are one violation") {
  NameService names("");
  CHECK(names.answer(query("c.test"), policy(), 0ms).refusal);
  CHECK_FALSE(names.answer(query("C.test", type_aaaa), policy(), 999ms).refusal);
  CHECK(names.answer(query("d.test"), policy(), 999ms).refusal);
  CHECK(names.answer(query("c.test"), policy(), 1000ms).refusal);
}

TEST_CASE("a full table forgets the name that was used least recently, and not its address") {
  NameTable table(2);
  const IpAddress first = table.address_of("first");
  const IpAddress second = table.address_of("second");
  CHECK(*table.name_at(first) == "first");
  CHECK(table.address_of("third") != second);
  CHECK(table.name_at(second) == nullptr);
  CHECK(table.address_of("first") == first);
  CHECK(table.address_of("second") != second);
}

TEST_CASE("only the table's range is synthetic") {
  for (const char* text : {"240.0.0.0", "247.255.255.255"}) CHECK(NameTable::is_synthetic(*IpAddress::parse(text)));
  for (const char* text : {"239.255.255.255", "248.0.0.0", "0.0.0.1", "f000::1"}) {
    CHECK_FALSE(NameTable::is_synthetic(*IpAddress::parse(text)));
  }
}

}  // namespace
}  // namespace srt
