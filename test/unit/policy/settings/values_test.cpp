#include <doctest/doctest.h>

#include "policy/settings/schema.hpp"
#include "policy/settings/yaml.hpp"

namespace srt {
namespace {

using Strings = std::vector<std::string>;

Settings read(std::string_view yaml) {
  schema::Report report("s");
  Settings settings = schema::read_document(parse_yaml(yaml).value(), Program::proxy, Tls::as_settings_say, report);
  REQUIRE(report.errors.empty());
  REQUIRE(report.warnings.empty());
  return settings;
}

TEST_CASE("process and filesystem keys become plain data") {
  const Settings settings = read(R"(
network: {}
filesystem: {denyRead: [a], allowRead: [{path: 'b*', literal: true}], allowWrite: [c], denyWrite: [d], allowGitConfig: true}
ignoreViolations: {'*': [e]}
git: {safeDirectories: [f]}
mandatoryDenySearchDepth: 10
allowNestedUserNamespaces: true
)");
  const FilesystemSettings& filesystem = settings.filesystem;
  CHECK(filesystem.deny_read.at(0).text == "a");
  CHECK_FALSE(filesystem.deny_read.at(0).literal);
  CHECK(filesystem.allow_read.at(0).text == "b*");
  CHECK(filesystem.allow_read.at(0).literal);
  CHECK(filesystem.allow_write.at(0).text == "c");
  CHECK(filesystem.deny_write.at(0).text == "d");
  CHECK(filesystem.allow_git_config);
  CHECK(settings.ignore_violations.at("*") == Strings{"e"});
  CHECK(settings.git_safe_directories == Strings{"f"});
  CHECK(settings.mandatory_deny_search_depth == 10);
  CHECK(settings.allow_nested_user_namespaces);
  CHECK_FALSE(settings.enable_weaker_nested_sandbox);
}

TEST_CASE("a default of allow yields to an explicit disabled: false") {
  CHECK(read("{network: {}, filesystem: {default: allow}}").filesystem.default_allow);
  CHECK_FALSE(read("{network: {}, filesystem: {default: allow, disabled: false}}").filesystem.default_allow);
  CHECK_FALSE(read("{network: {}, filesystem: {default: deny}}").filesystem.default_allow);
}

TEST_CASE("network keys become plain data") {
  const NetworkSettings network = read(R"(
network:
  allowedDomains: ['*.A.com:443']
  deniedDomains: ['*:22']
  deniedDomainReasons: {'*:22': no ssh}
  deniedResolvedAddresses: [192.0.2.0/24]
  allowUnixSockets: [/s]
  ambiguousRequestTarget: asSpelled
  tlsTerminate: {handshakeTimeoutMs: 100}
  parentProxy: {https: 'http://p'}
  socksProxyPort: 1080
)")
                                      .network;
  CHECK(network.allowed_domains.at(0).host == "a.com");
  CHECK(network.denied_domains.at(0).port == 22);
  CHECK(network.denied_domain_reasons.at("*:22") == "no ssh");
  CHECK(network.denied_resolved_addresses.at(0).last.text() == "192.0.2.255");
  CHECK(network.allow_unix_sockets == Strings{"/s"});
  CHECK(network.ambiguous_request_target == NetworkSettings::AmbiguousTarget::as_spelled);
  CHECK(network.tls_terminate.value().handshake_timeout.count() == 100);
  CHECK(!network.tls_terminate.value().max_tunnels);
  CHECK(network.parent_proxy.https == "http://p");
  CHECK_FALSE(network.parent_proxy.http);
  CHECK(network.socks_proxy_port == 1080);
}

TEST_CASE("request rules become hosts and paths") {
  const RequestRuleSettings rules = read(R"(
network:
  allowRead: ['a.com:8/B/**']
  askWrite: [{path: ['*-up.a.com', b.com/], when: null, unless: [{when: 1}], reason: why, yesLasts: session}]
)")
                                        .network.rules;
  const GrantEntry& grant = rules.allow_read.at(0);
  CHECK(grant.targets.at(0).host.port == 8);
  CHECK(grant.targets.at(0).path == "/B/**");
  CHECK_FALSE(grant.when);
  const RuleEntry& rule = rules.ask_write.at(0);
  CHECK(rule.targets.at(0).host.kind == HostPattern::Kind::glob);
  CHECK(rule.targets.at(0).path.empty());
  CHECK(rule.targets.at(1).path == "/");
  CHECK(rule.when.value().is_null());
  CHECK(rule.unless.at(0).targets.empty());
  CHECK(rule.reason == "why");
  CHECK(rule.yes_lasts == RuleEntry::YesLasts::session);
}

TEST_CASE("credentials become plain data") {
  const CredentialSettings credentials = read(R"(
network: {tlsTerminate: {}}
credentials:
  files: [{path: a, mode: mask, extract: (b), onExtractNoMatch: error, decode: jwt, maskClaims: [c], maskDuplicates: true}]
  envVars: [{name: D, mode: deny}]
  sigv4: {presigned: passthrough}
)")
                                             .credentials;
  const CredentialEntry& file = credentials.files.at(0);
  CHECK(file.name == "a");
  CHECK(file.mode == CredentialEntry::Mode::mask);
  CHECK(file.extract == "(b)");
  CHECK(file.on_extract_no_match == CredentialEntry::OnNoMatch::error);
  CHECK(file.decode == CredentialEntry::Decode::jwt);
  CHECK(file.mask_claims == Strings{"c"});
  CHECK(file.mask_duplicates);
  CHECK_FALSE(file.inject_hosts);
  CHECK(credentials.env_vars.at(0).mode == CredentialEntry::Mode::deny);
  CHECK(credentials.sigv4.presigned == Sigv4Settings::Action::passthrough);
  CHECK(credentials.sigv4.streaming == Sigv4Settings::Action::deny);
}

}  // namespace
}  // namespace srt
