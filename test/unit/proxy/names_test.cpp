#include <doctest/doctest.h>

#include "base/text.hpp"
#include "policy/settings/load.hpp"
#include "proxy/ingress/name_finder.hpp"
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

std::shared_ptr<NetworkPolicy> policy() {
  const auto* text = R"({"network": {"allowedDomains": ["a.test", "*.b.test", "192.0.2.7"]}})";
  return std::make_shared<NetworkPolicy>(parse_settings(text, "test.json", Program::proxy).value().settings.network);
}

struct Asking {
  NameService::Answer operator()(const std::string& message, Duration now = 0ms) {
    return service.answer(message, {workload, names}, WallTime(now));
  }

  NameService service{"Box"};
  NameTable names;
  Workload workload{policy(), {std::make_shared<Account>("test")}};
};

std::string outcome(const std::string& message) {
  const auto [reply, refusal, name] = Asking()(message);
  if (refusal) return fmt::format("{}: {}", name, refusal->reason);
  if (reply.empty()) return "silence";
  if (const int code = reply[3] & 15; code != 0) return fmt::format("code {}", code);
  if (reply[7] == 0) return "no record";
  const std::string_view data = std::string_view(reply).substr(message.size() + 12);
  const auto address = IpAddress::from_bytes(std::vector<std::uint8_t>(data.begin(), data.end()));
  return SyntheticRanges().contain(address) ? "synthetic" : address.text();
}

TEST_CASE("each query gets the answer that its name and type call for") {
  struct Row {
    std::string_view why;
    std::string message, want;
  };
  const std::string label(63, 'x');
  const std::string long_name = fmt::format("{0}.{0}.{0}.{1}.b.test", label, label.substr(9));
  for (const Row& row : {
           Row{"an allowed name", query("A.Test"), "synthetic"},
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
           Row{"the longest name", query(long_name), "synthetic"},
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
  CHECK(Asking()(asked + "options").reply.substr(0, asked.size() + 12) ==
        "id\x81\x80\0\1\0\1\0\0\0\0"s + asked.substr(12) + "\xc0\x0c\0\1\0\1\0\0\0\x1e\0\4"s);
}

TEST_CASE("a client that takes options is told why a name is refused, in whole characters") {
  const std::string question = query("c.test").substr(12);
  const std::string asked = query("c.test").replace(11, 1, "\1") + "\0\0\x29\4\xd0\0\0\0\0\0\0"s;
  CHECK(Asking()(asked).reply == "id\x81\x83\0\1\0\0\0\0\0\1"s + question +
                                     "\0\0\x29\2\0\0\0\0\0\0\x23\0\x0f\0\x1f\0\x0f"s + "host is not on the allow list");
  CHECK(Asking()(query("c.test")).reply == "id\x81\x83\0\1\0\0\0\0\0\0"s + question);

  std::string reason;
  for (int count = 0; count < 400; ++count) reason += "é";
  const std::string cut = dns::refusal_of(*dns::parse_query(asked), reason);
  CHECK(cut.size() == 511);
  CHECK(cut.ends_with("é"));
}

TEST_CASE("the queries of one lookup are one violation") {
  Asking ask;
  CHECK(ask(query("c.test"), 0ms).refusal);
  CHECK_FALSE(ask(query("C.test", type_aaaa), 999ms).refusal);
  CHECK(ask(query("d.test"), 999ms).refusal);
  CHECK(ask(query("c.test"), 1000ms).refusal);
}

TEST_CASE("a full table gives up no address that was used within the hour") {
  const SyntheticRanges ranges{.v4 = *IpRange::parse("198.18.0.0/24")};
  const WallTime start;
  NameTable table;
  std::map<IpAddress, std::string> given;
  while (const auto address = table.address_of(std::to_string(given.size()), ranges, true, start)) {
    REQUIRE(ranges.v4.contains(*address));
    REQUIRE(given.emplace(*address, std::to_string(given.size())).second);
  }
  CHECK(given.size() == 192);
  for (const auto& [address, name] : given) {
    if (name != "7") CHECK(table.name_at(address, start + 1s) == name);
  }
  CHECK_FALSE(table.address_of("late", ranges, true, start + 59min));
  CHECK(table.address_of("late", ranges, true, start + 1h));
  CHECK_FALSE(table.address_of("later", ranges, true, start + 1h));
}

TEST_CASE("a name has the same address in every table, and a saved table knows it") {
  NameTable first;
  NameTable second;
  NameTable restored;
  CHECK(second.address_of("other.test", {}, true, {}));
  for (const bool is_v4 : {true, false}) {
    const auto address = first.address_of("a.test", {}, is_v4, {});
    CHECK(second.address_of("a.test", {}, is_v4, {}) == address);
    restored.restore(first.save());
    CHECK(restored.name_at(address.value(), {}) == "a.test");
  }
}

TEST_CASE("an address stays valid when the range moves") {
  const SyntheticRanges moved{.v4 = *IpRange::parse("198.18.0.0/15")};
  NameTable table;
  const IpAddress before = table.address_of("a.test", {}, true, {}).value();
  CHECK(moved.v4.contains(table.address_of("a.test", moved, true, {}).value()));
  CHECK(table.name_at(before, {}) == "a.test");
}

TEST_CASE("the name in a client's first bytes is found however they are split") {
  for (const auto& [bytes, name] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"GET / HTTP/1.1\r\nHost: a.test:8080\r\n\r\n", "a.test"},
           {"GET / HTTP/1.0\r\n\r\n", ""},
           {"GET / HTTP/1.1\r\nHost: [::1]:80\r\n\r\n", ""},
           {"GET / HTTP/1.1\r\nHost: 0x7f.1\r\n\r\n", ""},
           {"SSH-2.0-OpenSSH\r\n", ""},
           {"*1\r\n", ""}}) {
    NameFinder finder(1024);
    for (std::size_t at = 0; at < bytes.size() && !finder.done(); ++at) finder.feed(bytes.substr(at, 1));
    INFO(bytes);
    CHECK(finder.done());
    CHECK(finder.name() == name);
  }
}

}  // namespace
}  // namespace srt
