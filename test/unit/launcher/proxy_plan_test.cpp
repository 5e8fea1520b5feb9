#include "launcher/plan/proxy_plan.hpp"

#include <doctest/doctest.h>

#include "launcher/plan/environment.hpp"
#include "launcher/plan/mitm_socket.hpp"
#include "test/unit/launcher/fake_files.hpp"

namespace srt::launcher {
namespace {

Plan plan_for(NetworkSettings network, Environment environment = {}, FilesystemSettings filesystem = {}) {
  const FakeFiles files({"/w/ca.pem", "/w/roots.pem", "/w/mitm", "/w/link -> /run/mitm", "/run/mitm", "/home/ca.key",
                         "/etc/ssl/certs/root.0", "/w/sub/", "/run/via -> /w/sub/../../run/mitm"});
  filesystem.allow_write = {{"/w"}};
  const Caller caller{.directory = "/w",
                      .home = "/home",
                      .environment = std::move(environment),
                      .launcher_program = "/usr/bin/srt-launch",
                      .proxy_program = "/usr/bin/srt-proxy"};
  return make_plan({.network = std::move(network), .filesystem = std::move(filesystem)}, caller, files).value();
}

TEST_CASE("the files of termination are guarded whatever the file rules say") {
  const NetworkSettings network{.tls_terminate = TlsTerminateSettings{"ca.pem", "~/ca.key"}};
  for (const FilesystemSettings& filesystem :
       {FilesystemSettings{.allow_read = {{"~/ca.key"}}}, FilesystemSettings{.default_allow = true},
        FilesystemSettings{.disabled = true}}) {
    const Plan plan = plan_for(network, {"NODE_EXTRA_CA_CERTS=roots.pem"}, filesystem);
    CHECK(plan.proxy.starts_at_once);
    CHECK(find_variable(plan.proxy.environment, "NODE_EXTRA_CA_CERTS") == "/w/roots.pem");
    CHECK(plan.files.region_of("/home/ca.key").access == Access::hidden);
    for (const char* path : {"/w/ca.pem", "/w/roots.pem", "/etc/ssl/certs/root.0"}) {
      CHECK(plan.files.rules.access(path) == Access::read_only);
    }
  }
}

TEST_CASE("only a parent that needs roots makes the proxy start at once") {
  CHECK(plan_for({}, {"https_proxy=https://parent.test"}).proxy.starts_at_once);
  CHECK(!plan_for({}, {"https_proxy=http://parent.test"}).proxy.starts_at_once);
}

TEST_CASE("the socket of mitmProxy is looked up by name only where the command cannot write") {
  using enum MitmSocket::Reach;
  struct Row {
    std::string_view why;
    std::string path;
    MitmSocket::Reach want;
  };
  for (const Row& row : {Row{"out of the command's reach", "/run/mitm", by_name},
                         Row{"and so it may appear later", "/run/later", by_name},
                         Row{"up from a directory that cannot move", "../run/later", by_name},
                         Row{"up from one that a link could replace", "/run/via", pinned},
                         Row{"in a writable tree", "mitm", pinned}, Row{"the command could make it", "later", never},
                         Row{"an earlier command could have made the link", "link", never}}) {
    INFO(row.why);
    const Plan plan = plan_for({.mitm_proxy = MitmProxySettings{row.path}});
    CHECK(plan.proxy.mitm_socket->reach == row.want);
    CHECK(plan.warnings.size() == (row.want == never ? 1 : 0));
  }
}

TEST_CASE("an update cannot name a socket that the command could have chosen") {
  const FakeFiles files({"/run/a.sock", "/run/in -> /p/a.sock", "/p/out -> /run", "/p/d/", "/proc/self -> 1"});
  Plan plan{.directory = "/p", .proxy = {.environment = {"HOME=/run"}}};
  plan.files.rules.add("/p", Purpose::allow_write, "");
  CHECK(vet_late_socket("/run/later.sock", plan, files).value_or("") == "/run/later.sock");
  CHECK(vet_late_socket("~/a.sock", plan, files).value_or("") == "/run/a.sock");
  for (const char* path : {"a.sock", "/run/in", "/p/out/a.sock", "/p/d/../../run/a.sock", "/proc/self/cwd/a.sock"}) {
    INFO(path);
    CHECK_FALSE(vet_late_socket(path, plan, files));
  }
}

}  // namespace
}  // namespace srt::launcher
