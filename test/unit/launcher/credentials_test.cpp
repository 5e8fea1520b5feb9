#include "launcher/plan/credentials.hpp"

#include <doctest/doctest.h>

#include "control/launcher_messages.hpp"
#include "test/unit/launcher/fake_files.hpp"

namespace srt::launcher {
namespace {

using enum CredentialEntry::Mode;

// Every file holds `content`.
Result<Plan> plan_with(const Settings& settings, Environment environment = {}, std::string content = "real\n") {
  const SecretSource source{
      .read = [&](const std::string&, std::size_t) { return content; },
      .random = [next = std::uint8_t{}](std::span<std::uint8_t> bytes) mutable { std::ranges::fill(bytes, ++next); }};
  const FakeFiles files({"/w/keys/a", "/w/keys/b", "/w/keys/sub/c", "/w/link -> keys/a"});
  const Caller caller{.directory = "/w", .environment = std::move(environment), .launcher_program = "/bin/srt-launch"};
  return make_plan(settings, caller, files, source);
}

Settings with_variables(std::vector<CredentialEntry> entries) {
  return {.credentials = {.env_vars = std::move(entries)}};
}

TEST_CASE("no allow reopens a denied credential, wholly or in part") {
  const Settings settings{.filesystem = {.allow_read = {{"keys"}, {"keys/a"}}, .allow_write = {{"keys/sub"}}},
                          .credentials = {.files = {{"keys", deny}, {"keys/b", mask}}}};
  const Plan plan = plan_with(settings).value();
  for (const char* path : {"/w/keys/a", "/w/keys/b", "/w/keys/sub/c"}) {
    CHECK(plan.files.region_of(path).access == Access::hidden);
    CHECK(!plan.files.region_of(path).mask);
  }
  CHECK(plan.proxy.secrets.entries.empty());
}

TEST_CASE("a mask shows only where the file would have been readable") {
  const Settings settings{.filesystem = {.deny_read = {{"keys"}}, .allow_read = {{"keys/a"}}},
                          .credentials = {.files = {{"link", mask}, {"keys/b", mask}}}};
  const Plan plan = plan_with(settings).value();
  REQUIRE(plan.proxy.secrets.entries.size() == 1);
  const Secret& secret = plan.proxy.secrets.entries[0].secrets.at(0);
  CHECK(secret.real == "real");
  CHECK(plan.files.region_of("/w/keys/a").mask == secret.sentinel + '\n');
  CHECK(!plan.files.region_of("/w/keys/b").mask);
  CHECK(plan.proxy.starts_at_once);
}

TEST_CASE("disabling the file rules drops denies and keeps masks") {
  const Settings settings{.filesystem = {.disabled = true},
                          .credentials = {.files = {{"keys/a", deny}, {"keys/b", mask}}}};
  const Plan plan = plan_with(settings).value();
  CHECK(plan.files.region_of("/w/keys/a").access == Access::writable);
  CHECK(plan.files.region_of("/w/keys/b").mask);
}

TEST_CASE("a deny wins over a mask of the same variable, and neither reaches the proxy's environment") {
  const Plan plan =
      plan_with(with_variables({{"A", mask}, {"A", deny}, {"B", mask}, {"C", mask}}), {"A=1", "B=2", "B=3"}).value();
  CHECK(!find_variable(plan.environment, "A"));
  CHECK(find_variable(plan.environment, "B") == plan.proxy.secrets.entries.at(0).secrets.at(0).sentinel);
  CHECK(!find_variable(plan.environment, "C"));
  CHECK(plan.proxy.environment.empty());
}

TEST_CASE("denying the variable that names a parent does not send the proxy round it") {
  const Environment environment{"HTTPS_PROXY=http://parent.test"};
  CHECK(plan_with(with_variables({{"HTTPS_PROXY", deny}}), environment).value().proxy.environment == environment);
}

TEST_CASE("a second mask of one value stands for the real value, not for the first sentinel") {
  const Plan plan = plan_with(with_variables({{"A", mask, ":(.*)"}, {"A", mask}}), {"A=me:real"}).value();
  const Secret& last = plan.proxy.secrets.entries.at(1).secrets.at(0);
  CHECK(find_variable(plan.environment, "A") == last.sentinel);
  CHECK(last.real == "me:real");
}

TEST_CASE("the usual AWS variables pair up unless an item names one") {
  const Environment environment{"AWS_ACCESS_KEY_ID=1", "AWS_SECRET_ACCESS_KEY=2", "AWS_SESSION_TOKEN=3", "ID=4"};
  Settings settings = with_variables(
      {{"AWS_ACCESS_KEY_ID", mask}, {"AWS_SECRET_ACCESS_KEY", mask}, {"AWS_SESSION_TOKEN", mask}, {"ID", mask}});
  CHECK(plan_with(settings, environment).value().proxy.secrets.aws_keys.at(0).session_token == 2);
  CHECK(plan_with(settings, {"AWS_SECRET_ACCESS_KEY=made-up-key"}).value().warnings.size() == 1);

  settings.credentials.aws_pairs = {{"ID", "AWS_SECRET_ACCESS_KEY"}};
  const auto keys = plan_with(settings, environment).value().proxy.secrets.aws_keys;
  REQUIRE(keys.size() == 1);
  CHECK(keys[0].id == 3);
  CHECK(!keys[0].session_token);
}

TEST_CASE("secrets of any bytes reach the proxy, which refuses a key that points nowhere") {
  const auto carried = [](const Secrets& secrets) {
    const std::string frame = control::encode(control::Attach{.settings = json::Object(), .secrets = secrets});
    return control::decode_attach(std::string_view(frame).substr(frame.find("{\"t\"")));
  };
  const std::vector hosts{HostPattern::parse("::1", HostPattern::Form::host).value()};
  Secrets secrets{{{hosts, {{"a", "\xff\n"}}}, {std::nullopt, {{"b", ""}}}}, {{0, 1}}};
  const Secrets received = carried(secrets).value().secrets;
  CHECK(received.entries.at(0).secrets.at(0).real == "\xff\n");
  CHECK(received.entries.at(0).hosts.value().at(0).host == hosts[0].host);
  CHECK(!received.entries.at(1).hosts);
  CHECK(received.aws_keys.at(0).secret == 1);
  secrets.aws_keys[0].session_token = 2;
  CHECK(!carried(secrets));
}

}  // namespace
}  // namespace srt::launcher
