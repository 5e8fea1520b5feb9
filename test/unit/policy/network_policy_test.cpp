#include "policy/network_policy.hpp"

#include <doctest/doctest.h>

#include "policy/settings/load.hpp"
#include "policy/violation.hpp"

using namespace srt;

namespace {

NetworkSettings network(std::string_view members) {
  auto loaded = parse_settings(fmt::format(R"({{"network": {{{}}}}})", members), "test.json", Program::proxy);
  REQUIRE_MESSAGE(loaded, loaded.error().message);
  return std::move(loaded->settings.network);
}

std::string verdict(const NetworkPolicy& policy, std::string_view host, std::uint16_t port) {
  const Decision decision = policy.judge(host, port, Sight::nothing);
  return decision ? fmt::format("by {}", decision->rule) : decision.error().reason;
}

struct FakeMachine : Machine {
  bool is_interface_address(const IpAddress& address) override { return address.text() == "198.51.100.9"; }
  std::span<const Endpoint> own_listeners() const override { return listeners; }
  std::vector<Endpoint> listeners;
};

std::string vet(const NetworkPolicy& policy, FakeMachine& machine, std::string_view host, std::string_view address,
                std::uint16_t port = 443) {
  const auto vetted = policy.address_check().vet({*Host::parse(host), port}, *IpAddress::parse(address), machine);
  if (vetted) return "kept";
  AddressClasses classes;
  classes.add(vetted.error());
  return classes.reason().substr(std::string_view("resolved to ").size());
}

}  // namespace

TEST_CASE("a name could be admitted if it would be on some port") {
  const NetworkPolicy policy(network(R"(
      "allowedDomains": ["any.test", "one.test:443", "lost.test:22", "*.no.test", "spared.test"],
      "deniedDomains": ["*:22", "*:1", "*.no.test"], "tlsTerminate": {},
      "allowRead": ["ruled.test:8443/docs"],
      "denyRead": [{"path": "spared.test", "unless": ["spared.test:444/open"]}])"));
  struct Row {
    std::string_view why, host, want;
  };
  for (const Row& row : {
           Row{"denies of some ports leave the others", "any.test", "found"},
           Row{"one port is enough", "one.test", "found"},
           Row{"its only port is denied", "lost.test", "host is not on the allow list"},
           Row{"a deny of every port wins", "a.no.test", "host is on the deny list"},
           Row{"a request rule admits too", "ruled.test", "found"},
           Row{"and so does an exception on one port", "spared.test", "found"},
           Row{"nothing names it", "other.test", "host is not on the allow list"},
       }) {
    INFO(row.why);
    const OrRefusal<> judged = policy.judge_name(*Host::parse(row.host));
    CHECK((judged ? "found" : judged.error().reason) == row.want);
  }
}

TEST_CASE("a name needs a port that the ceiling admits too") {
  const auto ceiling = std::make_shared<NetworkPolicy>(network(R"("allowedDomains": ["a.test:443", "b.test:443"])"));
  const NetworkPolicy policy(network(R"("allowedDomains": ["a.test", "b.test:80"])"), nullptr, ceiling);
  CHECK(policy.judge_name(*Host::parse("a.test")));
  CHECK_FALSE(policy.judge_name(*Host::parse("b.test")));
}

TEST_CASE("the first step that decides a destination wins") {
  const NetworkPolicy policy(network(R"(
      "allowedDomains": ["*.a.test", "b.test:443", "127.2", "[::1]:80", "localhost"],
      "deniedDomains": ["*.no.a.test", "x.no.a.test", "*:22", "[::ffff:127.0.0.2]:25"],
      "deniedDomainReasons": {"*.no.a.test": "first", "x.no.a.test": "second"})"));
  struct Row {
    std::string why, host;
    std::uint16_t port;
    std::string want;
  };
  const std::string unlisted = "host is not on the allow list";
  for (const Row& row : std::initializer_list<Row>{
           {"a wildcard reaches any depth", "X.y.A.test.", 1, "by *.a.test"},
           {"but not its own domain", "a.test", 1, unlisted},
           {"nor a look-alike", "nota.test", 1, unlisted},
           {"a port narrows an entry", "b.test", 443, "by b.test:443"},
           {"to that port", "b.test", 80, unlisted},
           {"entries are canonical too", "127.0.0.2", 1, "by 127.2"},
           {"IPv6 compares by value", "0::1", 80, "by [::1]:80"},
           {"a name does not list its address", "127.0.0.1", 80, unlisted},
           {"the earlier deny gives the reason", "x.no.a.test", 1, "first"},
           {"a port can be denied everywhere", "y.a.test", 22, "host is on the deny list"},
           {"a mapped entry is IPv4", "2130706434", 25, "host is on the deny list"},
           {"syntax comes first", "a b.a.test", 22, "malformed host"},
       }) {
    INFO(row.why);
    CHECK(verdict(policy, row.host, row.port) == row.want);
  }
}

TEST_CASE("a list of 100,000 entries matches each of them and nothing else") {
  NetworkSettings settings;
  for (int n = 0; n < 100'000; ++n) {
    const auto text = fmt::format("{}h{}.test", n % 2 != 0 ? "*." : "", n);
    settings.allowed_domains.push_back(*HostPattern::parse(text, HostPattern::Form::host_port));
  }
  const NetworkPolicy policy(std::move(settings));
  int right = 0;
  for (int n = 0; n < 100'000; ++n) {
    const bool exact = policy.judge(fmt::format("h{}.test", n), 1, Sight::nothing).has_value();
    const bool below = policy.judge(fmt::format("x.h{}.test", n), 1, Sight::nothing).has_value();
    right += exact == (n % 2 == 0) && below == (n % 2 != 0) ? 1 : 0;
  }
  CHECK(right == 100'000);
}

TEST_CASE("a resolved address falls into the first class that has it") {
  const NetworkPolicy policy(network(R"(
      "allowedDomains": ["127.0.0.2", "169.254.0.7:8080", "203.0.113.5", "10.9.0.1"],
      "deniedDomains": ["203.0.113.5:443", "203.0.113.6"],
      "deniedResolvedAddresses": ["10.9.0.0/16", "10.9.3.0/24", "::ffff:192.0.2.0/120", "2001:db8:bad::/48"])"));
  FakeMachine machine;
  const std::string metadata = "a cloud metadata address";
  for (const auto& row : std::initializer_list<std::pair<std::string, std::string>>{
           {"203.0.113.5", "a deny-listed address"},
           {"64:ff9b::203.0.113.6", "a deny-listed address"},
           {"127.0.0.2", "kept"},
           {"::ffff:127.0.0.2", "kept"},
           {"64:ff9b::127.0.0.2", "a loopback address"},
           {"127.255.255.255", "a loopback address"},
           {"::1", "a loopback address"},
           {"0.1.2.3", "an unspecified address"},
           {"::", "an unspecified address"},
           {"169.254.0.7", "a link-local address"},
           {"febf::1", "a link-local address"},
           {"2002:a9fe:a9fe::1", "a link-local address"},
           {"::169.254.169.254", "a link-local address"},
           {"::ffff:0:169.254.169.254", "a link-local address"},
           {"64:ff9b:1::169.254.169.254", "kept"},
           {"239.1.1.1", "a multicast address"},
           {"ff02::1", "a multicast address"},
           {"255.255.255.255", "the broadcast address"},
           {"100.100.100.200", metadata},
           {"168.63.129.16", metadata},
           {"192.0.0.192", metadata},
           {"fd00:ec2::254", metadata},
           {"fd20:ce::254", metadata},
           {"fd00:c1::a9fe:a9fe", metadata},
           {"fd00:42::42", metadata},
           {"fd00:a9fe:a9fe::1", metadata},
           {"fd00:100::100:200", metadata},
           {"10.9.0.1", "kept"},
           {"10.9.255.255", "a listed address"},
           {"192.0.2.200", "a listed address"},
           {"2001:db8:bad::1", "a listed address"},
           {"198.51.100.9", "one of this host's addresses"},
           {"10.10.0.0", "kept"},
           {"192.168.1.1", "kept"},
           {"fd12::1", "kept"},
       }) {
    INFO(row.first);
    CHECK(vet(policy, machine, "a.test", row.first) == row.second);
  }
  CHECK(vet(policy, machine, "a.test", "169.254.0.7", 8080) == "kept");
  CHECK(vet(policy, machine, "a.localhost", "127.0.0.9") == "kept");
  CHECK(vet(policy, machine, "localhost", "192.168.1.1") == "a non-loopback address");
  CHECK(vet(policy, machine, "localhost", "64:ff9b::127.0.0.1") == "a non-loopback address");
  CHECK(vet(policy, machine, "169.254.0.9", "169.254.0.9") == "kept");
}

TEST_CASE("nothing leads to the proxy's own listeners") {
  const NetworkPolicy policy(network(R"("allowedDomains": ["127.0.0.1", "198.51.100.9"])"));
  FakeMachine machine;
  machine.listeners = {{*IpAddress::parse("127.0.0.1"), 3128}, {*IpAddress::parse("::"), 9090}};
  const std::string own = "one of the proxy's own listeners";
  CHECK(vet(policy, machine, "127.0.0.1", "127.0.0.1", 3128) == own);
  CHECK(vet(policy, machine, "0.0.0.0", "0.0.0.0", 3128) == own);
  CHECK(vet(policy, machine, "localhost", "127.0.0.1", 3128) == own);
  CHECK(vet(policy, machine, "127.0.0.5", "127.0.0.5", 9090) == own);
  CHECK(vet(policy, machine, "a.test", "198.51.100.9", 9090) == own);
  CHECK(vet(policy, machine, "127.0.0.5", "127.0.0.5", 3128) == "kept");
  CHECK(vet(policy, machine, "a.test", "198.51.100.10", 9090) == "kept");
}

TEST_CASE("a refusal lists classes in a fixed order") {
  AddressClasses classes;
  for (const auto each : {AddressClass::not_loopback, AddressClass::multicast, AddressClass::deny_listed})
    classes.add(each);
  CHECK(classes.reason() == "resolved to a deny-listed address / a multicast address / a non-loopback address");
}

TEST_CASE("an IPv6 range holds no IPv4 address") {
  for (const std::string_view text : {"::/0", "::/80", "::fffe:0:0/95"}) {
    INFO(text);
    const IpSet set({*IpRange::parse(text)});
    CHECK(set.contains(*IpAddress::parse("::fffe:1:1")));
    CHECK_FALSE(set.contains(*IpAddress::parse("1.2.3.4")));
  }
}

TEST_CASE("a cleaned reason is one line of visible text") {
  CHECK(cleaned(" Use the <mirror>\r\n\u200b\u202eX: café\x7f") == "Use the mirror X: café");
  CHECK(cleaned("a\xff\U000e0041z") == "a\ufffd z");
  CHECK(cleaned("éééé", 3) == "ééé");
  CHECK(Violation{"network-outbound", "a\n<b>:1", "why"}.line() == "deny network-outbound a b:1 (why)");
}
