// The rules that span more than one object. Values that were invalid are blank here, and are passed over.
#include <algorithm>
#include <set>
#include <span>

#include "policy/credentials/default_hosts.hpp"
#include "policy/settings/schema.hpp"

namespace srt::schema {
namespace {

using Mode = CredentialEntry::Mode;

// Tells whether some entry of a list matches every host that a pattern does, ports aside, without scanning the list.
class Coverage {
 public:
  // It refers to the patterns, and to the hosts of `rules`.
  explicit Coverage(std::span<const HostPattern> patterns, const RequestRuleSettings& rules = {}) {
    for (const auto* grants : {&rules.allow_read, &rules.allow_write}) {
      for (const GrantEntry& grant : *grants) {
        for (const RuleTarget& target : grant.targets) entries_.emplace(target.host.kind, target.host.host);
      }
    }
    std::vector<IpRange> ranges;
    for (const HostPattern& pattern : patterns) {
      entries_.emplace(pattern.kind, pattern.host);
      if (pattern.kind == HostPattern::Kind::range) ranges.push_back(*IpRange::parse(pattern.host));
    }
    ranges_ = IpSet(std::move(ranges));
  }

  [[nodiscard]] bool covers(const HostPattern& pattern) const {
    if (entries_.contains({pattern.kind, pattern.host})) return true;
    if (const auto address = IpAddress::parse(pattern.host); address && ranges_.contains(*address)) return true;
    for (std::string_view rest = pattern.host; rest.contains('.');) {
      rest.remove_prefix(rest.find('.') + 1);
      if (entries_.contains({HostPattern::Kind::subdomains, rest})) return true;
    }
    return false;
  }

 private:
  std::set<std::pair<HostPattern::Kind, std::string_view>> entries_;
  IpSet ranges_;
};

class InjectionCheck {
 public:
  InjectionCheck(const WorkloadSettings& settings, Tls tls, std::string prefix, Findings& errors)
      : errors_(errors),
        prefix_(std::move(prefix)),
        can_inject_(tls == Tls::terminated || settings.network.tls_terminate ||
                    settings.credentials.allow_plaintext_inject),
        allowed_(settings.network.allowed_domains, settings.network.rules),
        excluded_(excluded_domains(settings.network)) {
    const auto& allowed = settings.network.allowed_domains;
    const auto hosts = default_inject_hosts(allowed).value_or(allowed);
    default_is_excluded_ = !hosts.empty() && std::ranges::all_of(hosts, [&](const HostPattern& pattern) {
      return !pattern.text.empty() && excluded_.covers(pattern);
    });
  }

  void check(std::string_view list, const std::vector<CredentialEntry>& entries) {
    for (std::size_t at = 0; at < entries.size(); ++at) {
      const CredentialEntry& entry = entries[at];
      const auto key = fmt::format("{}credentials.{}.{}", prefix_, list, at);
      if (entry.inject_hosts) check_hosts(key, *entry.inject_hosts, entry.mode);
      if (entry.mode != Mode::mask) continue;
      if (!can_inject_) {
        errors_.add(key + ".mode", "\"mask\" needs network.tlsTerminate or credentials.allowPlaintextInject");
      }
      if (!entry.inject_hosts && default_is_excluded_) {
        errors_.add(key, "has no injectHosts, and network.tlsTerminate.excludeDomains covers every allowed name");
      }
    }
  }

  void check(const std::string& list, const auto& entries, bool terminates) {
    if (!entries.empty() && !terminates) errors_.add(prefix_ + list, "needs network.tlsTerminate");
    for (std::size_t at = 0; at < entries.size(); ++at) {
      for (std::size_t host = 0; host < entries[at].hosts.size(); ++host) {
        if (!excluded_.covers(entries[at].hosts[host])) continue;
        errors_.add(fmt::format("{}{}.{}.hosts.{}", prefix_, list, at, host), never_sent);
      }
    }
  }

 private:
  static constexpr const char* never_sent =
      "is covered by network.tlsTerminate.excludeDomains, so it would never be sent the secret";

  static std::span<const HostPattern> excluded_domains(const NetworkSettings& network) {
    if (!network.tls_terminate) return {};
    return network.tls_terminate->exclude_domains;
  }

  void check_hosts(std::string_view key, const std::vector<HostPattern>& hosts, Mode mode) {
    for (std::size_t at = 0; at < hosts.size(); ++at) {
      if (hosts[at].text.empty()) continue;
      const auto refuse = [&](const char* why) { errors_.add(fmt::format("{}.injectHosts.{}", key, at), why); };
      if (!allowed_.covers(hosts[at])) refuse("is not covered by network.allowedDomains");
      if (mode == Mode::mask && excluded_.covers(hosts[at])) refuse(never_sent);
    }
  }

  Findings& errors_;
  std::string prefix_;
  bool can_inject_;
  Coverage allowed_;
  Coverage excluded_;
  bool default_is_excluded_ = false;
};

void check_aws_pairs(const CredentialSettings& credentials, Findings& errors) {
  std::set<std::string_view> masked_whole;
  for (const CredentialEntry& entry : credentials.env_vars) {
    if (entry.mode == Mode::mask && !entry.extract && entry.decode == CredentialEntry::Decode::none) {
      masked_whole.insert(entry.name);
    }
  }
  std::set<std::string_view> used;
  for (std::size_t at = 0; at < credentials.aws_pairs.size(); ++at) {
    const auto check = [&](std::string_view member, std::string_view name) {
      if (name.empty()) return;
      const auto key = fmt::format("credentials.awsPairs.{}.{}", at, member);
      if (!masked_whole.contains(name)) {
        errors.add(key, "must name an item of credentials.envVars in mode \"mask\", with neither extract nor decode");
      }
      if (!used.insert(name).second) errors.add(key, "names a variable that awsPairs has already used");
    };
    const AwsPair& pair = credentials.aws_pairs[at];
    check("accessKeyIdVar", pair.access_key_id_var);
    check("secretAccessKeyVar", pair.secret_access_key_var);
    if (pair.session_token_var) check("sessionTokenVar", *pair.session_token_var);
  }
}

bool is_rooted_pattern_with_final_slash(std::string_view path) {
  return (path.starts_with('/') || path.starts_with('~')) && path.ends_with('/') &&
         path.find_first_of("*?[]") != std::string_view::npos;
}

void check_deny_patterns(const Settings& settings, Findings& errors) {
  constexpr std::string_view message = "is a pattern that ends in /, which would deny nothing; remove the final /";
  const auto check = [&](std::string_view list, const std::vector<PathEntry>& entries) {
    for (std::size_t at = 0; at < entries.size(); ++at) {
      if (entries[at].literal || !is_rooted_pattern_with_final_slash(entries[at].text)) continue;
      errors.add(fmt::format("filesystem.{}.{}", list, at), message);
    }
  };
  check("denyRead", settings.filesystem.deny_read);
  check("denyWrite", settings.filesystem.deny_write);

  const auto& files = settings.credentials.files;
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (files[at].mode != Mode::deny || !is_rooted_pattern_with_final_slash(files[at].name)) continue;
    errors.add(fmt::format("credentials.files.{}.path", at), message);
  }
}

}  // namespace

void check_injection(const WorkloadSettings& workload, Tls tls, const std::string& prefix, Findings& errors) {
  InjectionCheck injection(workload, tls, prefix, errors);
  const bool terminates = workload.network.tls_terminate.has_value();
  injection.check("files", workload.credentials.files);
  injection.check("envVars", workload.credentials.env_vars);
  injection.check("credentials.inject", workload.credentials.inject, terminates);
  injection.check("network.originCertificates", workload.network.origin_certificates, terminates);
}

void check_across_keys(const Settings& settings, Tls tls, Report& report) {
  const CredentialSettings& credentials = settings.credentials;
  if (!settings.filesystem.disabled) check_deny_patterns(settings, report.errors);
  check_aws_pairs(credentials, report.errors);
  // Asking first spares copying and indexing the host lists.
  if (has_secrets(settings.network, credentials))
    check_injection({.network = settings.network, .credentials = credentials}, tls, "", report.errors);
}

}  // namespace srt::schema
