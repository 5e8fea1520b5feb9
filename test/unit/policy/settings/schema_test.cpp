#include "policy/settings/schema.hpp"

#include <doctest/doctest.h>

#include "base/text.hpp"
#include "policy/settings/yaml.hpp"

namespace srt {
namespace {

// `members` are in YAML's flow style, for brevity. `refused` lists the keys at fault, less the enclosing one.
struct Row {
  std::string_view why, members, refused;
};

void check(std::string_view section, std::string_view beside, std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    INFO(row.why);
    const auto members = section.empty() ? std::string(row.members) : fmt::format("{}: {{{}}}", section, row.members);
    const auto document = parse_yaml(fmt::format("{{{}, {}}}", beside, members));
    REQUIRE(document.has_value());
    schema::Report report("s");
    std::ignore = schema::read_document(*document, Program::proxy, Tls::as_settings_say, report);

    std::string refused;
    for (const std::string& line : report.errors.lines()) {
      const auto key = trimmed(split(line, ':')[1]).substr(section.empty() ? 0 : section.size() + 1);
      refused += fmt::format("{}{}", refused.empty() ? "" : " ", key);
    }
    CHECK(refused == row.refused);
    CHECK(report.warnings.empty());
  }
}

TEST_CASE("top-level keys are validated, whatever their platform") {
  check(
      "", "network: {}",
      {
          {"3.0 is an integer", "mandatoryDenySearchDepth: 3.0", ""},
          {"too deep", "mandatoryDenySearchDepth: 11", "mandatoryDenySearchDepth"},
          {"a fraction", "mandatoryDenySearchDepth: 2.5", "mandatoryDenySearchDepth"},
          {"types are exact", "allowPty: 'true', allowAppleEvents: 1", "allowPty allowAppleEvents"},
          {"null is not an omitted key", "git: null", "git"},
          {"deny is the one default", "default: deny", ""},
          {"allow is for macOS", "default: allow", "default"},
          {"violations are lists of strings", "ignoreViolations: {'*': [''], a: b, c: [1]}",
           "ignoreViolations.a ignoreViolations.c.0"},
          {"programs are absolute", "bwrapPath: /b, socatPath: s, javaAgentJarPath: ''", "javaAgentJarPath socatPath"},
          {"ripgrep needs a command", "ripgrep: {args: [a], argv0: b}", "ripgrep.command"},
          {"seccomp needs nothing", "seccomp: {argv0: a}, enableWeakerNetworkIsolation: true", ""},
      });
  check("windows", "network: {}",
        {
            {"every key",
             "backend: mxc, sandboxUser: u, srtWin: {path: p}, proxyPortRange: [1, 65], "
             "sublayerGuid: 123e4567-E89b-12d3-a456-426614174000",
             ""},
            {"bad words", "backend: x, sandboxUser: abcdefghijklmnopqrstu, wfpSublayerGuid: x",
             "backend sandboxUser wfpSublayerGuid"},
            {"a wide range", "proxyPortRange: [1, 66]", "proxyPortRange"},
            {"a backward range", "proxyPortRange: [2, 1]", "proxyPortRange"},
            {"half a range", "proxyPortRange: [2]", "proxyPortRange"},
            {"srtWin needs a path", "srtWin: {}", "srtWin.path"},
        });
}

TEST_CASE("filesystem entries are validated") {
  check("filesystem", "network: {}",
        {
            {"empty, or of another type", "allowRead: ['', 1], allowWrite: a", "allowRead.0 allowRead.1 allowWrite"},
            {"a NUL would cut the path short", R"(denyRead: ["a\0b"])", "denyRead.0"},
            {"the long form needs both keys", "denyRead: [{path: a}, {literal: true}]",
             "denyRead.0.literal denyRead.1.path"},
            {"literal is only ever true", "denyRead: [{path: a, literal: false}]", "denyRead.0.literal"},
            {"the long form is closed", "denyRead: [{path: a, literal: true, b: 1}]", "denyRead.0.b"},
            {"a rooted deny pattern ends in /", "denyRead: [a, '/a/*/'], denyWrite: ['~/[a]/']",
             "denyRead.1 denyWrite.0"},
            {"others may end in /", "denyRead: ['a/*/', /a/, {path: '/*/', literal: true}], allowRead: ['/*/']", ""},
            {"so may any when disabled", "denyRead: ['/*/'], disabled: true", ""},
        });
}

TEST_CASE("network keys are validated") {
  check(
      "network", "git: {}",
      {
          {"a star only denies", "allowedDomains: ['*'], deniedDomains: ['*', '*:22', 'a*.com']",
           "allowedDomains.0 deniedDomains.2"},
          {"a reason has words", "deniedDomainReasons: {a: b, c: ''}", "deniedDomainReasons.c"},
          {"ranges", "deniedResolvedAddresses: ['2001:db8::/32', 192.0.2.0/33]", "deniedResolvedAddresses.1"},
          {"ranges by host", "allowedResolvedAddresses: {'*.a.com': [10.0.0.0/8, x], '*': [], b.com: 10.0.0.0/8}",
           "allowedResolvedAddresses.*.a.com.1 allowedResolvedAddresses.* allowedResolvedAddresses.b.com"},
          {"ranges for nobody in particular", "allowedResolvedAddresses: [10.0.0.0/8]", "allowedResolvedAddresses"},
          {"ports", "allowLocalPorts: [1, 65536], httpProxyPort: 0, socksProxyPort: '1'",
           "allowLocalPorts.1 httpProxyPort socksProxyPort"},
          {"the default can only deny", "default: allow", "default"},
          {"a Mach star is last", "allowMachLookup: ['a.*', '*', '*.a', 'a**']", "allowMachLookup.2 allowMachLookup.3"},
          {"a file has no functions", "filterRequest: null, ruleCallbacks: a", "filterRequest ruleCallbacks"},
          {"keys without effect", "ruleCallbacks: [], allowPlaintextHeaderSet: true, allowLocalBinding: true", ""},
          {"words have one case", "ambiguousRequestTarget: asspelled", "ambiguousRequestTarget"},
          {"any absolute URL", "parentProxy: {http: 'socks5://a', https: 'http://u:p@[::1]:1/', noProxy: ''}", ""},
          {"no scheme, or no host", "parentProxy: {http: a.com, https: 'http://'}",
           "parentProxy.http parentProxy.https"},
          {"a bad port in a URL", "parentProxy: {http: 'http://a:65536'}", "parentProxy.http"},
          {"mitmProxy needs both keys", "mitmProxy: {domains: []}", "mitmProxy.socketPath mitmProxy.domains"},
          {"one terminator", "tlsTerminate: {}, mitmProxy: {socketPath: a, domains: [a.com]}", "mitmProxy"},
          {"a certificate needs its key", "tlsTerminate: {caCertPath: a}", "tlsTerminate.caKeyPath"},
          {"a key needs its certificate", "tlsTerminate: {caKeyPath: a}", "tlsTerminate.caCertPath"},
          {"exclusions take no port", "tlsTerminate: {excludeDomains: ['::1', 'a.com:1']}",
           "tlsTerminate.excludeDomains.1"},
          {"TLS limits", "tlsTerminate: {maxTunnels: 65537, handshakeTimeoutMs: 99}",
           "tlsTerminate.maxTunnels tlsTerminate.handshakeTimeoutMs"},
      });
}

TEST_CASE("request rules are validated") {
  check("network", "git: {}",
        {
            {"only the host is checked", "allowRead: ['a.com:1/[', 'https://a.com', /a]", "allowRead.1 allowRead.2"},
            {"globs only ask or deny", "allowWrite: ['*-a.com'], askRead: ['*-a.com:1/b', '*']", "allowWrite.0"},
            {"a grant needs a path", "allowRead: [{when: 1}, {path: []}]", "allowRead.0.path allowRead.1.path"},
            {"a grant is closed", "allowRead: [{path: a.com, reason: a}]", "allowRead.0.reason"},
            {"a rule is closed", "askWrite: [{path: a.com, b: 1}]", "askWrite.0.b"},
            {"an exception needs no path", "denyRead: [{path: '*', unless: [{when: 1}, a.com]}]", ""},
            {"an empty one would undo the rule", "denyRead: [{path: '*', unless: [{}]}]", "denyRead.0.unless.0.path"},
            {"an exception is a grant", "denyRead: [{path: '*', unless: ['*']}]", "denyRead.0.unless.0"},
            {"options", "denyWrite: [{path: [a.com, b], reason: '', yesLasts: c}]",
             "denyWrite.0.path.1 denyWrite.0.reason denyWrite.0.yesLasts"},
        });
}

TEST_CASE("credentials are validated") {
  check(
      "credentials", "network: {tlsTerminate: {}}",
      {
          {"closed objects", "sigv4: {streaming: x, a: 1}, b: 1", "sigv4.streaming sigv4.a b"},
          {"required keys", "files: [{}], envVars: [{}]", "files.0.path files.0.mode envVars.0.name envVars.0.mode"},
          {"a path is plain", "files: [{path: {path: a, literal: true}, mode: deny}]", "files.0.path"},
          {"variable names", "envVars: [{name: 1A, mode: deny}, {name: A-B, mode: deny}]",
           "envVars.0.name envVars.1.name"},
          {"extract compiles", "files: [{path: a, mode: deny, extract: '('}]", "files.0.extract"},
          {"extract captures", "files: [{path: a, mode: mask, extract: '(?:a)'}]", "files.0.extract"},
          {"claims need decode", "files: [{path: a, mode: deny, maskClaims: [a]}]", "files.0.maskClaims"},
          {"claims are not empty", "files: [{path: a, mode: deny, decode: jwt, maskClaims: []}]", "files.0.maskClaims"},
          {"a mask is one file", "files: [{path: a/, mode: deny}, {path: a/, mode: mask}]", "files.1.path"},
          {"a rooted deny pattern ends in /", "files: [{path: '~/*/', mode: deny}]", "files.0.path"},
      });
  check("credentials", "network: {}",
        {
            {"a mask needs termination", "files: [{path: a, mode: mask}]", "files.0.mode"},
            {"or leave to go without", "files: [{path: a, mode: mask}], allowPlaintextInject: true", ""},
        });
}

TEST_CASE("a secret must be able to reach the hosts that it is for") {
  check("credentials",
        "network: {allowedDomains: ['*.a.com:443', b.com, '[::1]'], tlsTerminate: {excludeDomains: [x.a.com]}}",
        {
            {"covered, ports aside",
             "files: [{path: a, mode: mask, injectHosts: [Y.z.a.com, '*.a.com', '*.z.a.com', b.com, '::1']}]", ""},
            {"a wildcard leaves out its domain", "files: [{path: a, mode: deny, injectHosts: [a.com]}]",
             "files.0.injectHosts.0"},
            {"a name covers no wildcard", "files: [{path: a, mode: mask, injectHosts: ['*.b.com']}]",
             "files.0.injectHosts.0"},
            {"labels are whole", "files: [{path: a, mode: mask, injectHosts: [xa.com]}]", "files.0.injectHosts.0"},
            {"an invalid host is reported once", "files: [{path: a, mode: mask, injectHosts: [b]}]",
             "files.0.injectHosts.0"},
            {"a mask needs a host", "files: [{path: a, mode: mask, injectHosts: []}]", "files.0.injectHosts"},
            {"an excluded host", "envVars: [{name: A, mode: mask, injectHosts: [x.a.com]}]", "envVars.0.injectHosts.0"},
            {"a deny minds neither",
             "files: [{path: a, mode: deny, injectHosts: []}, {path: a, mode: deny, injectHosts: [x.a.com]}]", ""},
            {"some default host is left", "files: [{path: a, mode: mask}]", ""},
        });
  check("credentials", "network: {allowedDomains: ['x.a.com:443'], tlsTerminate: {excludeDomains: ['*.a.com']}}",
        {{"no default host is left", "files: [{path: a, mode: mask}]", "files.0"}});
}

TEST_CASE("an AWS pair names variables that are masked whole, once each") {
  check(
      "", "network: {tlsTerminate: {}}",
      {
          {"a good pair",
           "credentials: {envVars: [{name: A, mode: mask}, {name: B, mode: mask}], "
           "awsPairs: [{accessKeyIdVar: A, secretAccessKeyVar: B}]}",
           ""},
          {"closed, with two required keys", "credentials: {awsPairs: [{a: 1}]}",
           "credentials.awsPairs.0.accessKeyIdVar credentials.awsPairs.0.secretAccessKeyVar credentials.awsPairs.0.a"},
          {"used twice",
           "credentials: {envVars: [{name: A, mode: mask}], awsPairs: [{accessKeyIdVar: A, secretAccessKeyVar: A}]}",
           "credentials.awsPairs.0.secretAccessKeyVar"},
          {"denied, extracted or decoded",
           "credentials: {envVars: [{name: A, mode: deny}, {name: B, mode: mask, extract: (a)}, {name: C, mode: mask, "
           "decode: jwt}], "
           "awsPairs: [{accessKeyIdVar: A, secretAccessKeyVar: B, sessionTokenVar: C}]}",
           "credentials.awsPairs.0.accessKeyIdVar credentials.awsPairs.0.secretAccessKeyVar "
           "credentials.awsPairs.0.sessionTokenVar"},
      });
}

}  // namespace
}  // namespace srt
