#include "launcher/plan/network_plan.hpp"

#include <doctest/doctest.h>

#include "launcher/plan/environment.hpp"
#include "test/unit/launcher/fake_files.hpp"

namespace srt::launcher {
namespace {

using Lines = std::vector<std::string>;

Plan plan_of(const Settings& settings, const Lines& tree, const std::string& switch_file = "") {
  const SecretSource source{.read = [&](const std::string& /*path*/, std::size_t /*limit*/) { return switch_file; }};
  const Caller caller{.directory = "/",
                      .environment = {"LOCALDOMAIN=corp.test"},
                      .launcher_program = "/bin/srt",
                      .machine_name = "box.corp.test"};
  return make_plan(settings, caller, FakeFiles(tree), source).value();
}

Lines replaced_in(const Plan& plan) {
  Lines paths;
  for (const ReplacedFile& file : plan.network.resolver_files) paths.push_back(file.path);
  return paths;
}

TEST_CASE("a port in the sandbox serves one purpose") {
  const auto outcome = [](const NetworkSettings& settings, std::vector<PublishedPort> published) {
    const auto plan = plan_network(settings, {.published = std::move(published)});
    return plan ? "planned" : plan.error().message;
  };
  CHECK(outcome({.allow_local_ports = {80, 80}}, {{80, 81}}) == "planned");
  CHECK(outcome({.allow_local_ports = {3128}}, {}) ==
        "network.allowLocalPorts: port 3128 in the sandbox is the proxy's");
  CHECK(outcome({}, {{8000, 1080}}) == "--publish: port 1080 in the sandbox is the proxy's");
  CHECK(outcome({.allow_local_ports = {53}}, {}).ends_with("unless network.transparent is false"));
  CHECK(outcome({.allow_local_ports = {53}, .transparent = false}, {}) == "planned");
  CHECK(outcome({.allow_local_ports = {80}}, {{80, 80}}) ==
        "--publish: port 80 in the sandbox is taken by allowLocalPorts");
}

TEST_CASE("the resolver's files are replaced under their own names, where the command can see them") {
  const Lines tree{"/etc -> private/etc", "/private/etc/hosts", "/private/etc/resolv.conf -> /absent"};
  const Plan plan = plan_of({}, tree);
  CHECK(replaced_in(plan) == Lines{"/private/etc/hosts", "/private/etc/resolv.conf"});
  CHECK_FALSE(find_variable(plan.environment, "LOCALDOMAIN"));

  const Plan hidden = plan_of({.filesystem = {.deny_read = {{"/etc"}}}}, tree);
  CHECK(replaced_in(hidden).empty());
  CHECK(find_variable(hidden.environment, "LOCALDOMAIN") == ".");
  CHECK(replaced_in(plan_of({.network = {.transparent = false}}, tree)).empty());
}

TEST_CASE("a grant that a replacement voids draws a warning") {
  CHECK(plan_of({.filesystem = {.allow_write = {{"/etc/hosts"}}}}, {"/etc/hosts"}).warnings ==
        Lines{"allowWrite /etc/hosts: it is replaced, unless network.transparent is false"});
}

TEST_CASE("only the sources of hosts change in nsswitch.conf") {
  const Lines tree{"/etc/nsswitch.conf"};
  CHECK(replaced_in(plan_of({}, tree, "# hosts: x\nhosts:   files dns\n")).empty());
  const Plan plan = plan_of({}, tree, "passwd: sss\n hosts : mdns4_minimal [NOTFOUND=return] resolve dns\nrpc: db\n");
  CHECK(plan.network.resolver_files.at(0).content == "passwd: sss\nhosts: files dns\nrpc: db\n");
}

TEST_CASE("the host's name cache is covered if the command could reach it") {
  const Lines tree{"/var/run -> /run", "/run/nscd/socket"};
  CHECK(replaced_in(plan_of({}, tree)).empty());
  CHECK(replaced_in(plan_of({.network = {.allow_all_unix_sockets = true}}, tree)) == Lines{"/run/nscd/socket"});
}

}  // namespace
}  // namespace srt::launcher
