#include <doctest/doctest.h>

#include "policy/narrowing.hpp"
#include "policy/settings/load.hpp"
#include "policy/workloads.hpp"

namespace srt::resolved_ranges_test {
namespace {

struct ThisMachine : Machine {
  bool is_interface_address(const IpAddress& address) override { return address.text() == "10.0.0.3"; }
  [[nodiscard]] std::span<const Endpoint> own_listeners() const override { return listeners; }
  std::vector<Endpoint> listeners = {{*IpAddress::parse("127.0.0.1"), 3128}};
};

NetworkSettings first_workload(std::string_view yaml) {
  auto loaded = parse_settings(yaml, "s.yaml", Program::proxy);
  REQUIRE_MESSAGE(loaded, loaded.error().message);
  return (loaded->settings.has_workloads ? with_inheritance(loaded->settings.workloads.front(), loaded->settings)
                                         : sole_workload(loaded->settings))
      .network;
}

std::shared_ptr<const NetworkPolicy> compiled(std::string_view yaml) {
  return std::make_shared<NetworkPolicy>(first_workload(yaml));
}

std::shared_ptr<const NetworkPolicy> workload_with(std::string_view own, std::string_view top = "") {
  return compiled(fmt::format("{{network: {{{}}}, workloads: [{{name: w, match: {{}}, network: {{{}}}}}]}}", top, own));
}

std::string_view fate(const NetworkPolicy& policy, std::string_view address, std::string_view host = "a.test",
                      std::uint16_t port = 443) {
  ThisMachine machine;
  const auto vetted = policy.address_check().vet({*Host::parse(host), port}, *IpAddress::parse(address), machine);
  return vetted ? "kept" : name_of(vetted.error());
}

constexpr std::string_view closed = "a private address";
constexpr std::string_view listed = "a listed address";

TEST_CASE("every form of a private address is closed to a workload, and its neighbours are not") {
  const auto policy = workload_with("allowedDomains: [a.test, 10.7.7.7]");
  for (const auto* address :
       {"10.255.255.255", "172.16.0.0", "172.31.255.255", "192.168.0.1", "100.64.0.0", "100.127.255.255", "fc00::1",
        "fdff::1", "::ffff:10.1.2.3", "::10.1.2.3", "::ffff:0:10.1.2.3", "64:ff9b::192.168.0.1", "2002:a01:203::1"}) {
    CHECK_MESSAGE(fate(*policy, address) == closed, address);
  }
  for (const auto* address : {"11.0.0.0", "172.32.0.0", "100.128.0.0", "fe00::1", "64:ff9b::192.0.2.1", "10.7.7.7"}) {
    CHECK_MESSAGE(fate(*policy, address) == "kept", address);
  }
}

TEST_CASE("private ranges close when a listener serves other machines") {
  struct Row {
    std::string_view listener, want;
  };
  for (const Row& row :
       {Row{"address: '127.0.0.1:1'", "kept"}, Row{"address: 'localhost:1'", "kept"}, Row{"address: 'unix:/a'", "kept"},
        Row{"address: '0.0.0.0:1'", closed}, Row{"address: ':1'", closed}, Row{"address: 'proxy.test:1'", closed},
        Row{"address: '127.0.0.1:1', proxyProtocol: {from: [127.0.0.2]}", closed}}) {
    INFO(row.listener);
    const auto policy = compiled(fmt::format("{{network: {{}}, listeners: [{{name: a, {}}}]}}", row.listener));
    CHECK(fate(*policy, "10.1.2.3") == row.want);
  }
}

TEST_CASE("private ranges are closed to what only report mode admits") {
  const auto policy = compiled(
      "{mode: report, network: {allowedDomains: ['a.test:443'], allowWrite: [b.test], "
      "allowedResolvedAddresses: {c.test: [10.0.0.0/8]}}}");
  for (const auto* host : {"a.test", "b.test", "c.test"})
    CHECK_MESSAGE(fate(*policy, "10.1.2.3", host) == "kept", host);
  CHECK(fate(*policy, "10.1.2.3", "d.test") == closed);
  CHECK(fate(*policy, "10.1.2.3", "a.test", 80) == closed);
  ThisMachine machine;
  const auto by_address = policy->vet_unless_listed(policy->judge("10.1.2.3", 80, Sight::requests).value(), machine);
  REQUIRE_FALSE(by_address);
  CHECK(by_address.error().reason.contains("network.allowedResolvedAddresses"));
}

TEST_CASE("a range opens for its host entry and no other") {
  const auto policy = workload_with("allowedResolvedAddresses: {'*.a.test:443': [10.1.0.0/16], b.test: ['fd00::/64']}");
  CHECK(fate(*policy, "10.1.2.3", "x.a.test") == "kept");
  CHECK(fate(*policy, "64:ff9b::10.1.2.3", "x.a.test") == "kept");
  CHECK(fate(*policy, "fd00::1", "b.test") == "kept");
  CHECK(fate(*policy, "10.2.0.0", "x.a.test") == closed);
  CHECK(fate(*policy, "10.1.2.3", "x.a.test", 22) == closed);
  CHECK(fate(*policy, "10.1.2.3", "a.test") == closed);
  CHECK(fate(*policy, "10.1.2.3", "b.test") == closed);
}

TEST_CASE("this machine and its metadata service open only to an entry that singles them out") {
  const auto wide = workload_with("allowedResolvedAddresses: {a.test: [0.0.0.0/0, '::/0', 169.254.0.0/16]}");
  const auto exact = workload_with(
      "allowedResolvedAddresses: {a.test: [127.0.0.0/8, '::1', 169.254.169.254, 100.100.100.200/32, 10.0.0.3]}");
  for (const auto* address : {"127.0.0.1", "::1", "169.254.169.254", "100.100.100.200", "10.0.0.3"}) {
    INFO(address);
    CHECK(fate(*wide, address) != "kept");
    CHECK(fate(*exact, address) == "kept");
  }
  CHECK(fate(*wide, "10.1.2.3") == "kept");
  CHECK(fate(*wide, "fd00:ec2::254") == "a cloud metadata address");
  CHECK(fate(*exact, "64:ff9b::169.254.169.254") == "a link-local address");
  CHECK(fate(*exact, "127.0.0.1", "a.test", 3128) == "one of the proxy's own listeners");
}

TEST_CASE("of an allowed and a denied range the narrower decides, at whichever level") {
  constexpr std::string_view denies = "deniedResolvedAddresses: [10.0.0.0/8, 10.1.5.0/24, 192.168.0.0/16]";
  constexpr std::string_view allows = "allowedResolvedAddresses: {a.test: [10.1.0.0/16, 10.1.5.5, 192.168.0.0/16]}";
  const std::string both = fmt::format("{}, {}", denies, allows);
  for (const auto& policy : {workload_with(both), workload_with(allows, denies), workload_with("", both),
                             compiled("network: {" + both + "}")}) {
    for (const auto* address : {"10.1.2.3", "10.1.5.5", "192.168.1.1"}) CHECK(fate(*policy, address) == "kept");
    for (const auto* address : {"10.2.0.0", "10.1.5.6"}) CHECK(fate(*policy, address) == listed);
    CHECK(fate(*policy, "10.1.2.3", "b.test") == listed);
  }
}

TEST_CASE("a range does not undo a workload's own deny from above, or deniedDomains at all") {
  constexpr std::string_view allows = "allowedResolvedAddresses: {a.test: [10.1.2.3]}";
  CHECK(fate(*workload_with("deniedResolvedAddresses: [10.0.0.0/8]", allows), "10.1.2.3") == listed);
  CHECK(fate(*workload_with(allows, "deniedDomains: [10.1.2.3]"), "10.1.2.3") == "a deny-listed address");
}

TEST_CASE("a launcher cannot open what the operator has not") {
  const auto operators = workload_with("allowedResolvedAddresses: {a.test: [10.1.0.0/16]}");
  std::vector<std::string> warnings;
  const auto asks = first_workload("network: {allowedResolvedAddresses: {a.test: [10.0.0.0/8, 127.0.0.1]}}");
  const auto policy = narrowed(operators, asks, warnings).value();
  CHECK(warnings.size() == 1);
  CHECK(fate(*policy, "10.2.0.0") == closed);
  CHECK(fate(*policy, "127.0.0.1") == "a loopback address");
  CHECK(fate(*narrowed(operators, {}, warnings).value(), "10.1.2.3") == "kept");
}

TEST_CASE("an update replaces the open ranges, and leaves the rest closed") {
  const auto policy = workload_with("allowedResolvedAddresses: {a.test: [10.1.0.0/16]}")
                          ->updated(first_workload("network: {allowedResolvedAddresses: {a.test: [10.2.0.0/16]}}"));
  CHECK(fate(*policy, "10.1.0.1") == closed);
  CHECK(fate(*policy, "10.2.0.1") == "kept");
}

}  // namespace
}  // namespace srt::resolved_ranges_test
