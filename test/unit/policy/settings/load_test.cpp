#include "policy/settings/load.hpp"

#include <doctest/doctest.h>
#include <sys/mman.h>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "base/text.hpp"

namespace srt {
namespace {

using Lines = std::vector<std::string>;

std::string errors_of(std::string_view text, Program program = Program::proxy) {
  const auto loaded = parse_settings(text, "s.json", program);
  return loaded ? "" : loaded.error().message;
}

Lines warnings_of(std::string_view text) { return parse_settings(text, "s.json", Program::proxy).value().warnings; }

TEST_CASE("the proxy needs only a network") {
  CHECK(errors_of(R"({"network": {}})").empty());
  CHECK(errors_of(R"({"network": {}, "filesystem": {}})").empty());
  CHECK(errors_of("{}") == "s.json: network: is required, even if only as {}");
}

TEST_CASE("the launcher takes what a file leaves out as empty") {
  const auto loaded = parse_settings(R"({"network": {"deniedDomains": ["a.com"]}})", "s.json", Program::launcher);
  CHECK(json::to_text(loaded.value().document) == R"({"network":{"deniedDomains":["a.com"],"allowedDomains":[]},)"
                                                  R"("filesystem":{"denyRead":[],"allowWrite":[],"denyWrite":[]}})");
  CHECK(errors_of("{}", Program::launcher).empty());
  CHECK(errors_of("\n", Program::launcher).contains("the file is empty"));
  CHECK(errors_of(R"({"network": []})", Program::launcher).contains("network: must be an object"));
}

TEST_CASE("an update needs both sections, though not their lists") {
  const auto is_taken = [](std::string_view text) {
    return read_settings(json::parse(text).value(), "", Program::launcher).has_value();
  };
  CHECK(is_taken(R"({"network": {}, "filesystem": {}})"));
  CHECK_FALSE(is_taken(R"({"network": {}})"));
  CHECK_FALSE(is_taken(R"({"filesystem": {}})"));
}

TEST_CASE("all problems are reported at once") {
  CHECK(errors_of(R"({"network": {"deniedDomains": ["a.com", 7], "alowedDomains": []},
                      "allowPty": "true"})") ==
        "s.json: network.deniedDomains.1: must be a string, not a number\n"
        "s.json: allowPty: must be true or false, not a string\n"
        "s.json: network.alowedDomains: unknown key, ignored; did you mean allowedDomains?");
}

TEST_CASE("problems past the first hundred are counted") {
  const auto loaded = read_settings(json::Object{{"network", json::Object{{"allowedDomains", json::Array(1000)}}}},
                                    "s.json", Program::proxy);
  const auto lines = split(loaded.error().message, '\n');
  CHECK(lines.size() == 101);
  CHECK(lines.back() == "s.json: and 900 more errors");
}

TEST_CASE("an unknown key draws a warning that names the nearest known one") {
  CHECK(warnings_of(R"({"network": {}, "filesystem": {"alowRead": []}})") ==
        Lines{"s.json: filesystem.alowRead: unknown key, ignored; did you mean allowRead?"});
}

TEST_CASE("an allowed host that can never match draws a warning") {
  const auto warnings = warnings_of(R"({"network": {"allowedDomains": ["a.com", "b\u00fccher.example"]}})");
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with("s.json: network.allowedDomains.1: can never match"));
  CHECK(warnings[0].contains("xn--"));
}

TEST_CASE("keys are cleaned and cut before they are printed") {
  CHECK(
      warnings_of(R"({"network": {}, "a\n\u001b[2J\u202e": 1})")[0].starts_with(R"(s.json: a\u000a\u001b[2J\u202e: )"));
  CHECK(errors_of(R"({"a\n": 1, "a\n": 1})") == R"(s.json: line 1: a\u000a: the key is repeated)");
  CHECK(warnings_of(fmt::format(R"({{"network": {{}}, "{}": 1}})", std::string(mib, 'k')))[0].size() < kib);
}

TEST_CASE("no message quotes a value") {
  const auto message = errors_of(R"({"network": {"parentProxy": {"http": "//me:hunter2@proxy"},
      "allowedDomains": ["http://me:hunter2@a.com", "hunter2@a.com"], "ambiguousRequestTarget": "hunter2"}})");
  CHECK(message.contains("network.parentProxy.http: "));
  CHECK_FALSE(message.contains("hunter2"));
}

TEST_CASE("the proxy says which keys are not for it") {
  CHECK(warnings_of(R"({"network": {"allowLocalPorts": [80], "transparent": true}})") ==
        Lines{"s.json: network.allowLocalPorts: has an effect only under srt-launch",
              "s.json: network.transparent: has an effect only under srt-launch"});
}

TEST_CASE("a value that asks for nothing passes") {
  CHECK(warnings_of(R"({"network": {"denyWrite": [], "allowLocalPorts": [], "transparent": false},
                        "credentials": {"files": [], "sigv4": {}}})")
            .empty());
}

TEST_CASE("settings are read from a path, which a failure names") {
  const Fd file(::memfd_create("settings", MFD_CLOEXEC));
  REQUIRE(write_all(file.get(), R"({"network": {"strictAllowlist": true}})").has_value());
  const auto loaded = load_settings(fmt::format("/proc/self/fd/{}", file.get()), read_named_file, Program::proxy);
  CHECK(loaded.value().settings.network.strict_allowlist);
  CHECK(load_settings("/", read_named_file, Program::proxy).error().message ==
        "/: " + errno_text(EISDIR) + "; name a file in it");
}

}  // namespace
}  // namespace srt
