#include <doctest/doctest.h>

#include "policy/settings/load.hpp"

namespace srt::restrictions_test {
namespace {

struct Slip {
  std::string_view yaml, remedy;
};

std::string refusal_of(std::string_view yaml) {
  const auto loaded = parse_settings(yaml, "s.yaml", Program::launcher);
  return loaded ? "" : loaded.error().message;
}

void check_refused(std::initializer_list<Slip> slips) {
  for (const auto& [yaml, remedy] : slips) {
    const std::string message = refusal_of(yaml);
    INFO(yaml, " gave: ", message);
    CHECK(message.contains(remedy));
  }
}

void check_taken(std::initializer_list<std::string_view> files) {
  for (const std::string_view yaml : files) CHECK_MESSAGE(refusal_of(yaml) == "", yaml);
}

TEST_CASE("a misspelt restriction is an error") {
  check_refused({
      {"credentails: {}", "did you mean credentials?"},
      {"enviroment: {deny: [A]}", "did you mean environment?"},
      {"extend: [git]", "did you mean extends?"},
      {"filesystem: {brokr: true}", "did you mean broker?"},
      {"filesystem: {scratchByte: 1}", "did you mean scratchBytes?"},
      {"filesystem: {environment: {deny: [A]}}", "at the top level"},
      {"profile: secrets", "did you mean extends?"},
      {"filesystem: {readDeny: [a]}", "filesystem.denyRead"},
      {"filesystem: {read: {deny: [a]}}", "did you mean denyRead or denyWrite?"},
      {"creds: {files: [{path: a, mode: deny}]}", "it holds files"},
      {"environment.allow: [A]", "inside environment"},
      {"fileSystem: {}", "did you mean filesystem?"},
      {"filesystem: {deny_read: [a]}", "did you mean denyRead?"},
      {"network: {strictAllowList: true}", "did you mean strictAllowlist?"},
      {"network: {transparant: false}", "did you mean transparent?"},
      {"network: {allowWrtie: []}", "did you mean allowWrite?"},
      {"network: {disallowedDomains: [a.com]}", "network.deniedDomains"},
      {"network: {blockedHosts: [a.com]}", "network.deniedDomains"},
      {"network: {tlsTerminate: {maxTunnel: 1}}", "did you mean maxTunnels?"},
      {"network: {parentProxy: {htps: 'http://a.com'}}", "did you mean https?"},
      {"credentials: {envVars: [{name: A, mode: deny, injectHost: [a.com]}]}", "did you mean injectHosts?"},
      {"credentials: {envVars: [{name: A, mode: deny, hosts: [a.com]}]}", "did you mean injectHosts?"},
      {"credentials: {files: [{path: a, mode: deny, maskDuplicate: true}]}", "did you mean maskDuplicates?"},
  });
}

TEST_CASE("a misplaced restriction is an error") {
  check_refused({
      {"denyRead: [a]", "it belongs inside filesystem or inside network"},
      {"network.deniedDomains: [a.com]", "it belongs inside network"},
      {"allowRead: [a.com/docs]", "it belongs inside"},
      {"network: {credentials: {}}", "it belongs at the top level"},
      {"network: {tlsTerminate: {denyWrite: [a.com]}}", "it belongs inside"},
      {"filesystem: {deniedDomians: [a.com]}", "did you mean deniedDomains? It belongs inside network"},
      {"git: {envVars: []}", "it belongs inside credentials"},
      {"ignoreViolations: {denyRead: [a]}", "would deny nothing here"},
      {"sandbox: {fs: {denyRead: [a]}}", "it holds denyRead"},
  });
}

TEST_CASE("other unknown keys are not") {
  check_taken({"network: {alowedDomains: [a.com]}", "allowedDomains: [a.com]", "allowWrite: [.]",
               "filesystem: {allowWrit: [a]}", "network: {searchDomains: [a.com], quic: {limits: 1}}",
               "{imports: a, comment: b, macos: {allowPty: true}}", "x-spare: {deniedDomains: [a.com]}",
               "{common: &c {deniedDomains: [a.com]}, network: {<<: *c}}"});
}

TEST_CASE("a file may have a thousand unknown keys") {
  std::string yaml;
  for (int number = 0; number < 1000; ++number) yaml += fmt::format("k{}: 1\n", number);
  CHECK(refusal_of(yaml) == "");
  CHECK(refusal_of(yaml + "more: 1\n").contains("more: unknown key, beyond the limit of 1000"));
}

TEST_CASE("a deny that can never match is an error") {
  check_refused({
      {"network: {deniedDomains: [b\u00fccher.example]}", "xn--"},
      {"network: {deniedDomains: ['a.com, b.com']}", "its own entry"},
      {"network: {deniedDomains: [10.0.0.256]}", "from 0 to 255"},
      {"network: {askWrite: ['*.a.com.']}", "between single dots"},
      {"network: {mitmProxy: {socketPath: a, domains: [a..com]}}", "between single dots"},
      {"network: {denyRead: ['a.com/search?q=x']}", "do not see the query"},
      {"network: {denyWrite: [10.0.0.0/8]}", "put a range in deniedDomains"},
      {"network: {denyWrite: ['a.com/*?acl']}", "do not see the query"},
      {"network: {denyRead: ['a.com/page#top']}", "fragment"},
      {"network: {denyWrite: [{path: [a.com/x/../admin]}]}", "no dot segment"},
      {"network: {denyWrite: ['a.com/admin ']}", "stray space"},
      {"network: {denyWrite: ['a.com/{a,b}']}", "braces"},
      {"network: {stripResponseHeaders: ['Set-Cookie:']}", "no colon"},
      {"filesystem: {denyRead: [$HOME/.ssh]}", "write ~"},
      {"filesystem: {denyRead: [/home/$USER/.ssh]}", "write ~"},
      {"filesystem: {denyRead: ['%USERPROFILE%/.ssh']}", "write ~"},
      {"filesystem: {denyRead: [~root/.ssh]}", "only ~/"},
      {"filesystem: {denyWrite: ['C:\\Users']}", "a Linux path"},
      {"filesystem: {denyWrite: ['*.{pem,key}']}", "braces"},
      {"filesystem: {denyRead: ['[!x].pem']}", "cannot be negated"},
      {"network: {denyWrite: ['a.com/[^a]']}", "cannot be negated"},
      {"filesystem:\n  denyRead:\n    - ~/.ssh\n     - ~/.aws", "two paths"},
      {"filesystem:\n  denyRead:\n    - .env\n     - .env.local", "two paths"},
      {"filesystem: {denyRead: [/a\n  /b]}", "two paths"},
      {"filesystem: {denyRead: ['~/.ssh,~/.aws']}", "two paths"},
      {R"(filesystem: {denyRead: ['~/My\ Docs']})", "backslashes"},
      {R"(filesystem: {denyRead: ['"~/.ssh"']})", "quotes"},
      {"filesystem: {denyWrite: [' .env']}", "no space"},
      {"credentials: {files: [{path: '${HOME}/.aws', mode: deny}]}", "write ~"},
  });
}

TEST_CASE("an odd deny that can match is not") {
  check_taken({"filesystem: {denyRead: [routes/$id.tsx, ~$lock.doc, 'My Files/{id}', {path: $A, literal: true}]}",
               "network: {denyRead: ['10.*', 'a.com//v?/100%', 'a.com/c%23', 'a.com/a;b=1', '*/**/.git/']}",
               "filesystem: {allowRead: [$HOME]}", "filesystem: {denyRead: ['Music/A - B, C/it''s']}"});
}

}  // namespace
}  // namespace srt::restrictions_test
