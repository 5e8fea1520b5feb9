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

TEST_CASE("more than eight safe directories become a star") {
  std::vector<std::string> directories{"/1", "/2", "/3", "/4", "/5", "/6", "/7", "/8"};
  CHECK(find_variable(with_safe({}, directories), "GIT_CONFIG_COUNT") == "16");
  directories.emplace_back("/9");
  CHECK(find_variable(with_safe({}, directories), "GIT_CONFIG_VALUE_0") == "*");
}

}  // namespace
}  // namespace srt::launcher
