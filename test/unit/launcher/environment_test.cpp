#include "launcher/plan/environment.hpp"

#include <doctest/doctest.h>

#include <algorithm>

namespace srt::launcher {
namespace {

Environment with_safe(Environment inherited, const std::vector<std::string>& directories) {
  return command_environment(std::move(inherited), {.git_safe_directories = directories}).value();
}

TEST_CASE("our variables replace every inherited copy") {
  const auto environment = with_safe({"http_proxy=a", "http_proxy=b", "http_proxy_x=kept"}, {});
  CHECK(std::ranges::count_if(environment, [](const auto& text) { return text.starts_with("http_proxy="); }) == 1);
  CHECK(find_variable(environment, "http_proxy") == "http://localhost:3128");
  CHECK(find_variable(environment, "http_proxy_x") == "kept");
}

TEST_CASE("safe directories continue the caller's git settings") {
  const auto environment = with_safe({"GIT_CONFIG_COUNT=1"}, {"/a/", "/a"});
  CHECK(find_variable(environment, "GIT_CONFIG_COUNT") == "3");
  CHECK(find_variable(environment, "GIT_CONFIG_VALUE_1") == "/a");
  CHECK(find_variable(environment, "GIT_CONFIG_VALUE_2") == "/a/*");
  CHECK(!find_variable(with_safe({"GIT_CONFIG_COUNT=0"}, {"/a"}), "GIT_CONFIG_KEY_0"));
}

TEST_CASE("every safe directory is given, up to the limit") {
  std::vector<std::string> directories;
  while (directories.size() < max_safe_directories) directories.push_back(fmt::format("/{}", directories.size()));
  const auto environment = with_safe({"GIT_CONFIG_VALUE_0=*"}, directories);
  CHECK(find_variable(environment, "GIT_CONFIG_COUNT") == "2048");
  CHECK(find_variable(environment, "GIT_CONFIG_VALUE_0") == "/0");
  CHECK(find_variable(environment, "GIT_CONFIG_VALUE_2047") == "/1023/*");
  directories.emplace_back("/one more");
  CHECK(command_environment({}, {.git_safe_directories = directories}).error().message.contains("more than 1024"));
}

TEST_CASE("a JVM gets our options first, so that the caller's win") {
  const auto environment = command_environment({"JAVA_TOOL_OPTIONS=-Xmx1g"}, {.has_trust_bundle = true}).value();
  const std::string_view options = find_variable(environment, "JAVA_TOOL_OPTIONS").value();
  CHECK(options.starts_with("-Dhttp.proxyHost=localhost -Dhttp.proxyPort=3128 "));
  CHECK(options.ends_with(" -Djavax.net.ssl.trustStore=/dev/srt-ca-bundle.jks -Xmx1g"));
  CHECK(!find_variable(with_safe({}, {}), "JAVA_TOOL_OPTIONS").value().contains("trustStore"));
}

TEST_CASE("a proxy's password is not inherited") {
  struct Row {
    std::string_view why, variable, kept;
  };
  for (const Row& row : {
           Row{"one that we set", "HTTPS_PROXY=http://u:secret@p", "HTTPS_PROXY=http://localhost:3128"},
           Row{"a program's own name for it", "npm_config_https_proxy=http://u:secret@p", ""},
           Row{"the password alone", "CLOUDSDK_PROXY_PASSWORD=secret", ""},
           Row{"the parent's login under any name", "FLAGS=-x http://me:secret@parent", ""},
           Row{"a JVM property", "MAVEN_OPTS=-Da=1 -Dhttps.proxyPassword='a secret' -Db", "MAVEN_OPTS=-Da=1 -Db"},
           Row{"a module mirror is no parent", "GOPROXY=https://u:token@m", "GOPROXY=https://u:token@m"},
       }) {
    INFO(row.why);
    const auto environment =
        command_environment({std::string(row.variable)}, {.parent_logins = {"me:secret@"}}).value();
    CHECK(std::ranges::none_of(environment, [](const std::string& each) { return each.contains("secret"); }));
    CHECK((row.kept.empty() || std::ranges::count(environment, row.kept) == 1));
  }
}

}  // namespace
}  // namespace srt::launcher
