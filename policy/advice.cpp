#include "policy/advice.hpp"

#include <algorithm>
#include <list>

#include "base/format.hpp"
#include "policy/address_check.hpp"
#include "policy/matcher.hpp"
#include "policy/workloads.hpp"

namespace srt {
namespace {

// A destination that `pattern` matches, and that only an entry at least as wide can match too.
std::optional<Destination> specimen_of(const HostPattern& pattern) {
  const bool is_wildcard = pattern.kind == HostPattern::Kind::subdomains;
  const auto host = Host::parse(is_wildcard ? "_." + pattern.host : pattern.host);
  return host ? std::optional(Destination{*host, pattern.port}) : std::nullopt;
}

bool is_for_whole_host(const RuleEntry& rule, const RuleTarget& target) {
  return target.path.empty() && !rule.when && rule.unless.empty();
}

std::vector<HostPattern> wholly_denied(const NetworkSettings& network) {
  std::vector<HostPattern> patterns = network.denied_domains;
  for (const RuleEntry& rule : network.rules.deny_read) {
    for (const RuleTarget& target : rule.targets) {
      if (is_for_whole_host(rule, target)) patterns.push_back(target.host);
    }
  }
  return patterns;
}

// Such a rule is meant for some requests, and would refuse them all.
void find_blind_rules(const NetworkSettings& network, const NetworkSettings& effective, const std::string& key,
                      std::vector<std::string>& advice) {
  if (effective.tls_terminate) return;
  const RequestRuleSettings& rules = network.rules;
  for (const auto& [list, entries] :
       {std::pair("denyWrite", &rules.deny_write), std::pair("askWrite", &rules.ask_write),
        std::pair("denyRead", &rules.deny_read), std::pair("askRead", &rules.ask_read)}) {
    const bool is_for_writes = std::string_view(list).ends_with("Write");
    const auto must_read = [&](const RuleEntry& rule) {
      const auto is_whole = [&](const RuleTarget& target) { return is_for_whole_host(rule, target); };
      return is_for_writes || !std::ranges::all_of(rule.targets, is_whole);
    };
    if (const auto found = std::ranges::find_if(*entries, must_read); found != entries->end()) {
      advice.push_back(fmt::format("{}.{}.{}: refuses its whole host, since without tlsTerminate no request is read",
                                   key, list, found - entries->begin()));
    }
  }
}

void find_dead_allows(const NetworkSettings& network, const NetworkSettings& effective, const HostSet* inherited_denies,
                      const std::string& key, std::vector<std::string>& advice) {
  const HostSet denied(wholly_denied(effective), inherited_denies);
  const HostLists none({}, {});
  const AddressCheck addresses(none, effective, nullptr);
  const auto check = [&](const HostPattern& allow, std::string_view list, std::size_t at) {
    const auto specimen = specimen_of(allow);
    if (!specimen) return;
    const HostPattern* deny = denied.match(*specimen);
    if (allow.last_port != 0 && denied.match({specimen->host, allow.last_port}) != deny) return;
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
  return !wide.password_hash && !wide.token && lists_all(wide.listeners, narrow.listeners) &&
         lists_all(wide.client_names, narrow.client_names) && lists_all(wide.user_ids, narrow.user_ids) &&
         lists_all(wide.sources, narrow.sources, is_source);
}

void examine_workloads(const Settings& settings, std::vector<std::string>& advice) {
  const HostSet top_denies(settings.network.denied_domains);
  std::map<std::string_view, HostSet> template_denies;
  for (const auto& [list, workloads] :
       {std::pair("templates", &settings.templates), std::pair("workloads", &settings.workloads)}) {
    for (std::size_t at = 0; at < workloads->size(); ++at) {
      const WorkloadSettings& workload = (*workloads)[at];
      if (workloads == &settings.templates)
        template_denies.try_emplace(workload.name, workload.network.denied_domains, &top_denies);
      if (workload.network_text.empty()) continue;
      const NetworkSettings effective = with_inheritance(workload, settings, HostListsOf::own).network;
      const std::string key = fmt::format("{}.{}.network", list, at);
      find_dead_allows(workload.network, effective,
                       workload.template_name.empty() ? &top_denies : &template_denies.at(workload.template_name), key,
                       advice);
      find_blind_rules(workload.network, effective, key, advice);
    }
  }
}

// Only the workload that takes one of its clients is compared with it.
void find_dead_matches(const Settings& settings, std::vector<std::string>& advice) {
  std::list<Match> earlier;
  WorkloadMatcher matcher;
  std::list<Match> with_tokens;
  WorkloadMatcher by_rank;
  for (std::uint32_t at = 0; at < settings.workloads.size(); ++at) {
    const MatchSettings& match = settings.workloads[at].match;
    const Identity specimen{.listener = match.listeners.empty() ? std::string_view() : match.listeners.front(),
                            .source = match.sources.empty() ? std::nullopt : std::optional(match.sources.front().first),
                            .certificate_names = match.client_names,
                            .user_id = match.user_ids.empty() ? std::nullopt : std::optional(match.user_ids.front())};
    if (const auto taker = matcher.find(specimen); taker && includes((*taker)->settings, match)) {
      advice.push_back(fmt::format(
          "workloads.{}.match: can never apply, since {} comes first and matches all its clients", at, (*taker)->name));
    }
    matcher.add(earlier.emplace_back(settings.workloads[at].name, match, at));
    if (!match.token) continue;
    const Match& unplaced = with_tokens.emplace_back(settings.workloads[at].name, match, std::nullopt);
    const Match* rival = by_rank.rival_of(unplaced);
    if (rival != nullptr && rival->settings.token->jwks_path == match.token->jwks_path) {
      advice.push_back(fmt::format("workloads.{}.match: {} comes first, and takes the same tokens", at, rival->name));
    }
    by_rank.add(unplaced);
  }
}

}  // namespace

std::vector<std::string> advise_on(const Settings& settings, bool has_tls_terminated) {
  std::vector<std::string> advice;
  if (settings.has_workloads) {
    examine_workloads(settings, advice);
  } else {
    find_dead_allows(settings.network, settings.network, nullptr, "network", advice);
    if (!has_tls_terminated) find_blind_rules(settings.network, settings.network, "network", advice);
  }
  find_dead_matches(settings, advice);
  return advice;
}

}  // namespace srt
