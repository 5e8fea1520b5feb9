#include "policy/parent_proxy.hpp"

#include <doctest/doctest.h>

using namespace srt;

namespace {

using Environment = std::map<std::string, std::string>;
using Traffic = Parents::Traffic;

Result<Parents> parents(const ParentProxySettings& settings, const Environment& environment = {}) {
  return Parents::from(settings, [&](const char* name) {
    return environment.contains(name) ? std::optional(environment.at(name)) : std::nullopt;
  });
}

std::string route(const Parents& all, std::string_view host, Traffic traffic = Traffic::tunnel) {
  const ParentProxy* parent = all.choose({*Host::parse(host), 443}, traffic);
  return parent != nullptr ? parent->address.host.text() : "direct";
}

}  // namespace

TEST_CASE("a parent's URL gives its address and credentials") {
  struct Row {
    std::string_view why, url, authority;
    bool secure;
    std::string_view authorization;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"the default port", "http://proxy", "proxy:80", false, ""},
           {"case, blanks and an empty port", " HTTPS://P.Test.:/ \n", "p.test:443", true, ""},
           {"IPv6, and a path", "http://[::1]:3128/x?y", "[::1]:3128", false, ""},
           {"escapes", "http://pat:p%40ss@p.test", "p.test:80", false, "Basic cGF0OnBAc3M="},
           {"a bare @ and colon", "http://pat:p@s:s@p.test", "p.test:80", false, "Basic cGF0OnBAczpz"},
           {"no password", "http://pat@p.test", "p.test:80", false, "Basic cGF0Og=="},
           {"any bytes", "http://%ff:%0d%0a@p.test", "p.test:80", false, "Basic /zoNCg=="},
           {"empty userinfo", "http://@p.test", "p.test:80", false, ""},
       }) {
    INFO(std::string(row.why));
    const auto parent = ParentProxy::parse(row.url);
    REQUIRE(parent);
    CHECK(parent->address.authority() == row.authority);
    CHECK(parent->secure == row.secure);
    CHECK(parent->authorization == row.authorization);
  }
}

TEST_CASE("a bad URL is refused without being quoted") {
  for (const std::string url : {"socks5://secret@p.test", "secret:80", "http://secret@", "http://secret:0",
                                "http://pat:secret", "http://secret:12/34@p.test", "http://secret name"}) {
    INFO(url);
    const auto result = parents({.https = url});
    REQUIRE_FALSE(result);
    CHECK(result.error().message.starts_with("network.parentProxy.https: "));
    CHECK_FALSE(result.error().message.contains("secret"));
  }
  CHECK(parents({}, {{"http_proxy", "pat:secret"}}).error().message == "http_proxy: needs a port from 1 to 65535");
}

TEST_CASE("a bare URL has a host and a port and no more") {
  for (const auto* url : {"http://p.test", "https://p.test:1/"}) CHECK(ParentProxy::parse_bare(url));
  for (const auto* url : {"p.test:1", "http://u@p.test", "http://p.test/x", "http://p.test?", "http://p.test/#"}) {
    CHECK_FALSE(ParentProxy::parse_bare(url));
  }
}

TEST_CASE("each field comes from the first source that is set") {
  struct Row {
    std::string_view why;
    ParentProxySettings settings;
    Environment environment;
    std::string_view plain, tunnel;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"nothing", {}, {}, "direct", "direct"},
           {"http serves both", {.http = "http://s"}, {{"HTTP_PROXY", "e"}}, "s", "s"},
           {"https serves tunnels only", {.https = "http://s"}, {}, "direct", "s"},
           {"separately", {.http = "http://s"}, {{"https_proxy", "u:p@e:1"}}, "s", "e"},
           {"upper case first", {}, {{"HTTP_PROXY", "up"}, {"http_proxy", "low"}}, "up", "up"},
           {"empty is unset", {}, {{"HTTP_PROXY", ""}, {"http_proxy", "low"}}, "low", "low"},
           {"another scheme is ignored", {}, {{"HTTP_PROXY", "e"}, {"HTTPS_PROXY", "socks5://x:1"}}, "e", "e"},
           {"exemptions", {.http = "http://s"}, {{"no_proxy", "*"}}, "direct", "direct"},
           {"an empty setting is set", {.http = "http://s", .no_proxy = ""}, {{"NO_PROXY", "*"}}, "s", "s"},
       }) {
    INFO(std::string(row.why));
    const auto all = parents(row.settings, row.environment);
    REQUIRE(all);
    CHECK(route(*all, "a.test", Traffic::plain_http) == row.plain);
    CHECK(route(*all, "a.test") == row.tunnel);
  }
}

TEST_CASE("noProxy and loopback go direct") {
  const auto all = parents({.http = "http://p",
                            .no_proxy = "A.test., .b.test,*.c.test ,d.test:1,,<local>,corp,192.0.2.0/28,"
                                        "192.0.2.77:1,2001:db8::1,[2001:db8::2]:1,[2001:db8:1::]/48,.2.99"});
  REQUIRE(all);
  for (const std::string host :
       {"a.test", "x.y.a.test", "b.test", "x.b.test", "c.test", "d.test", "x.corp", "192.0.2.9", "192.0.2.77",
        "2001:db8::1", "2001:db8::2", "2001:db8:1::5", "localhost", "app.localhost", "127.9", "::1"}) {
    INFO(host);
    CHECK(route(*all, host) == "direct");
  }
  for (const std::string host : {"nota.test", "a.test.x", "test", "192.0.2.99", "2001:db8::3"}) {
    INFO(host);
    CHECK(route(*all, host) == "p");
  }
}

TEST_CASE("a sole parent carries loopback too") {
  CHECK(route(Parents(*ParentProxy::parse("http://p")), "::1") == "p");
}
