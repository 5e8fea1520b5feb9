#include "policy/advice.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "policy/address_check.hpp"
#include "policy/workloads.hpp"

namespace srt {
namespace {

// A destination that `pattern` matches, and that only an entry at least as wide can match too.
std::optional<Destination> specimen_of(const HostPattern& pattern) {
  const bool is_wildcard = pattern.kind == HostPattern::Kind::subdomains;
  const auto host = Host::parse(is_wildcard ? "_." + pattern.host : pattern.host);
  return host ? std::optional(Destination{*host, pattern.port}) : std::nullopt;
}

std::vector<HostPattern> wholly_denied(const NetworkSettings& network) {
  std::vector<HostPattern> patterns = network.denied_domains;
  for (const RuleEntry& rule : network.rules.deny_read) {
    for (const RuleTarget& target : rule.targets) {
      if (target.path.empty() && !rule.when && rule.unless.empty()) patterns.push_back(target.host);
    }
  }
  return patterns;
}

void find_dead_allows(const NetworkSettings& network, const std::string& key, std::vector<std::string>& advice) {
  const HostSet denied(wholly_denied(network));
  const HostSet none;
  const AddressCheck addresses(none, none, network, nullptr);
  const auto check = [&](const HostPattern& allow, std::string_view list, std::size_t at) {
    const auto specimen = specimen_of(allow);
    if (!specimen) return;
    const HostPattern* deny = denied.match(*specimen);
    if (deny == nullptr && !(specimen->host.address() && addresses.forbids(*specimen, *specimen->host.address())))
      return;
    advice.push_back(fmt::format("{}.{}.{}: {} can never apply, since {} denies it", key, list, at, allow.text,
                                 deny != nullptr ? deny->text : "network.deniedResolvedAddresses"));
  };
  for (std::size_t at = 0; at < network.allowed_domains.size(); ++at) {
    check(network.allowed_domains[at], "allowedDomains", at);
  }
  for (const auto& [list, grants] :
       {std::pair("allowRead", &network.rules.allow_read), std::pair("allowWrite", &network.rules.allow_write)}) {
    for (std::size_t at = 0; at < grants->size(); ++at) {
      for (const RuleTarget& target : (*grants)[at].targets) check(target.host, list, at);
    }
  }
}

// An empty list sets no condition.
bool lists_all(const auto& wide, const auto& narrow, const auto& is_in_wide) {
  return wide.empty() || (!narrow.empty() && std::ranges::all_of(narrow, is_in_wide));
}

bool lists_all(const auto& wide, const auto& narrow) {
  return lists_all(wide, narrow, [&](const auto& item) { return std::ranges::count(wide, item) > 0; });
}

// Whether every client that meets `narrow` meets `wide`.
bool includes(const MatchSettings& wide, const MatchSettings& narrow) {
  const IpSet sources(wide.sources);
  const auto is_source = [&](const IpRange& range) { return sources.contains(range); };
  return !wide.password_hash && lists_all(wide.listeners, narrow.listeners) &&
         lists_all(wide.client_names, narrow.client_names) && lists_all(wide.user_ids, narrow.user_ids) &&
         lists_all(wide.sources, narrow.sources, is_source);
}

}  // namespace

std::vector<std::string> advise_on(const Settings& settings) {
  std::vector<std::string> advice;
  const std::vector<WorkloadSettings> workloads = effective_workloads(settings);
  for (std::size_t at = 0; at < workloads.size(); ++at) {
    const std::string key = settings.workloads.empty() ? "network" : fmt::format("workloads.{}.network", at);
    find_dead_allows(workloads[at].network, key, advice);
    for (std::size_t earlier = 0; earlier < at; ++earlier) {
      if (!includes(workloads[earlier].match, workloads[at].match)) continue;
      advice.push_back(
          fmt::format("workloads.{}.match: can never apply, since {} comes first and matches all its clients", at,
                      workloads[earlier].name));
      break;
    }
  }
  return advice;
}

}  // namespace srt
