#include "proxy/admin/fleet.hpp"

#include <doctest/doctest.h>

#include "test/unit/proxy/fakes.hpp"

using namespace srt;

namespace {

constexpr std::string_view two_templates =
    "templates: [{name: t, network: {allowedDomains: [a.test]}}, {name: u, network: {allowedDomains: [%s]}}]";

std::string with_host(std::string_view host) {
  std::string text(two_templates);
  return text.replace(text.find("%s"), 2, host);
}

struct FleetRig {
  int put(std::string name, std::string_view of_template) {
    const std::string body =
        fmt::format(R"({{"template": "{}", "match": {{"sources": ["10.0.0.{}"]}}}})", of_template, name);
    const auto added = loop->run_until_done(fleet.put(std::move(name), body));
    return added ? 200 : added.error().status;
  }
  [[nodiscard]] std::shared_ptr<const NetworkPolicy> policy_of(std::string_view name) const {
    const Directory::Entry entry = fleet.configuration()->directory().find(name);
    return entry ? entry->workload->policy() : nullptr;
  }

  std::unique_ptr<Loop> loop = Loop::create().value();
  Fleet fleet{*loop, fake::configuration_of(with_host("b.test")), [](Change /*change*/) -> Task<> { co_return; }};
};

}  // namespace

TEST_CASE("workloads share their template's policy, which only its own change replaces") {
  FleetRig rig;
  REQUIRE(rig.put("1", "t") + rig.put("2", "t") + rig.put("3", "u") == 600);
  const auto of_t = rig.policy_of("1");
  const auto of_u = rig.policy_of("3");
  CHECK(rig.policy_of("2") == of_t);
  Fleet::Reload(rig.fleet).finish(fake::configuration_of(with_host("c.test"), rig.fleet.configuration()));
  CHECK(rig.policy_of("1") == of_t);
  CHECK(rig.policy_of("3") != of_u);
}

TEST_CASE("a workload that is deleted during a reload does not come back with it") {
  FleetRig rig;
  REQUIRE(rig.put("1", "t") == 200);
  Fleet::Reload reload(rig.fleet);
  const auto copy = fake::configuration_of(with_host("c.test"), rig.fleet.configuration());
  REQUIRE(rig.loop->run_until_done(rig.fleet.remove("1")));
  reload.finish(copy);
  CHECK(rig.policy_of("1") == nullptr);
}

TEST_CASE("the allowance for uploads is whole again after its period") {
  const WorkloadLimits limits{.upload_period = 10s, .upload_bytes = 100};
  Budget budget;
  CHECK(budget.spend_upload(limits, 1s, 60));
  CHECK_FALSE(budget.spend_upload(limits, 2s, 1, /*more=*/40));
  CHECK_FALSE(budget.spend_upload(limits, 2s, 41, /*more=*/0));
  CHECK(budget.spend_upload(limits, 2s, 30));
  CHECK_FALSE(budget.spend_upload(limits, 3s, 11));
  CHECK_FALSE(budget.spend_upload(limits, 10s, 1));
  CHECK(budget.spend_upload(limits, 11s, 100));
  WorkloadLimits shorter = limits;
  shorter.upload_period = 1s;
  CHECK(budget.spend_upload(shorter, 12s, 100));
}

TEST_CASE("bandwidth is booked in turn, and each way apart") {
  const WorkloadLimits limits{.bytes_per_second = 1000};
  Budget budget;
  CHECK(budget.book(limits, 10s, Direction::to_client, 50) == 0ms);
  CHECK(budget.book(limits, 10s, Direction::to_client, 50) == 50ms);
  CHECK(budget.book(limits, 10s, Direction::to_client, 50) == 100ms);
  CHECK(budget.book(limits, 10s, Direction::to_origin, 50) == 0ms);
}
