#include <doctest/doctest.h>

#include "policy/network_policy.hpp"
#include "policy/settings/load.hpp"
#include "policy/workloads.hpp"

using namespace srt;

namespace {

struct MachineAtTen final : Machine {
  bool is_interface_address(const IpAddress& address) override { return address.text() == "10.0.0.1"; }
  [[nodiscard]] std::span<const Endpoint> own_listeners() const override { return {}; }
};

std::unique_ptr<NetworkPolicy> workload_policy(std::string_view network) {
  const auto loaded = parse_settings(fmt::format("workloads: [{{name: w, match: {{}}, network: {{{}}}}}]", network),
                                     "s.yaml", Program::proxy);
  REQUIRE_MESSAGE(loaded, loaded.error().message);
  return std::make_unique<NetworkPolicy>(
      with_inheritance(loaded->settings.workloads.front(), loaded->settings).network);
}

}  // namespace

TEST_CASE("a range admits or denies the addresses and ports within it, and never opens a reserved address") {
  struct Row {
    std::string_view why, network, host;
    std::uint16_t port;
    bool is_allowed;
  };
  for (const Row& row : {
           Row{"inside", "allowedDomains: [10.9.0.0/24]", "10.9.0.255", 80, true},
           Row{"outside", "allowedDomains: [10.9.0.0/24]", "10.9.1.0", 80, false},
           Row{"another spelling", "allowedDomains: [10.9.0.0/24]", "::ffff:10.9.0.1", 80, true},
           Row{"no name", "allowedDomains: [0.0.0.0/0]", "a.test", 80, false},
           Row{"another port", "allowedDomains: ['10.9.0.0/24:443']", "10.9.0.1", 80, false},
           Row{"IPv6 with ports", "allowedDomains: ['[fd00::/8]:80-89']", "fd12::1", 89, true},
           Row{"IPv6 bare", "allowedDomains: ['fd00::/8']", "fd12::1", 1, true},
           Row{"the first port", "allowedDomains: ['*.a.test:8000-8099']", "b.a.test", 8000, true},
           Row{"beyond the last", "allowedDomains: ['a-b.test:8000-8099']", "a-b.test", 8100, false},
           Row{"a deny wins", "allowedDomains: [10.9.0.7], deniedDomains: [10.9.0.0/29]", "10.9.0.7", 80, false},
           Row{"denied ports", "allowedDomains: [a.test], deniedDomains: ['*:1-1023']", "a.test", 22, false},
           Row{"metadata", "allowedDomains: [0.0.0.0/0]", "169.254.169.254", 80, false},
           Row{"metadata in its own range", "allowedDomains: [169.254.0.0/16]", "169.254.169.254", 80, false},
           Row{"metadata by NAT64", "allowedDomains: ['::/0']", "64:ff9b::a9fe:a9fe", 80, false},
           Row{"loopback", "allowedDomains: [0.0.0.0/0]", "127.0.0.1", 80, false},
           Row{"loopback on purpose", "allowedDomains: [127.0.0.0/8]", "127.0.0.9", 80, true},
           Row{"this machine", "allowedDomains: [10.0.0.0/8]", "10.0.0.1", 80, false},
           Row{"this machine on purpose", "allowedDomains: [10.0.0.0/8, 10.0.0.1]", "10.0.0.1", 80, true},
           Row{"a denied range", "allowedDomains: [10.0.0.0/8], deniedResolvedAddresses: [10.1.0.0/16]", "10.1.0.1", 80,
               false},
           Row{"one label", "allowedDomains: [db]", "DB.", 80, true},
       }) {
    INFO(row.why);
    MachineAtTen machine;
    const auto policy = workload_policy(row.network);
    const Decision decision = policy->judge(row.host, row.port, Sight::requests);
    CHECK((decision && policy->vet_unless_listed(*decision, machine)) == row.is_allowed);
  }
}

TEST_CASE("a name may lead into an allowed range, and not into a denied one") {
  MachineAtTen machine;
  const auto policy =
      workload_policy("allowedDomains: [a.test, 10.9.0.0/16], deniedDomains: [10.9.9.0/24, 203.0.113.0/24]");
  const auto leads_to = [&](std::string_view address) {
    return policy->address_check().vet({*Host::parse("a.test"), 80}, *IpAddress::parse(address), machine).has_value();
  };
  CHECK(leads_to("10.9.0.1"));
  for (const char* address : {"10.8.0.1", "10.9.9.1", "203.0.113.5"}) CHECK_FALSE(leads_to(address));
}

TEST_CASE("a name can be looked up if any port of a range is left") {
  CHECK(workload_policy("allowedDomains: ['a.test:80-82'], deniedDomains: ['a.test:80-81']")
            ->judge_name(*Host::parse("a.test")));
  CHECK_FALSE(workload_policy("allowedDomains: ['a.test:80-81'], deniedDomains: ['*:79-81']")
                  ->judge_name(*Host::parse("a.test")));
}

TEST_CASE("a range that could be read in two ways is refused") {
  for (const char* text : {"10.9.0.1/24", "10.9.0.0/33", "a.test/24", "a.test:90-80", "a.test:0-80", "a.test:1-2-3",
                           "a.test:80-", "a.test:1:2-3", "10.0.0.0/8:", "1234"}) {
    INFO(text);
    CHECK_FALSE(HostPattern::parse_with_ranges(text, HostPattern::Form::denied));
  }
}
