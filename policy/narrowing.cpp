#include "policy/narrowing.hpp"

#include <algorithm>
#include <set>

#include "base/units.hpp"
#include "policy/network_keys.hpp"
#include "policy/settings/load.hpp"
#include "policy/settings/report.hpp"

namespace srt {
namespace {

constexpr std::size_t max_targets = 1024;
constexpr std::size_t max_rule_text = 1 * kib;
constexpr std::size_t max_wildcard_bytes = 4 * kib;
constexpr std::size_t max_named_ports = 64;
constexpr std::size_t max_compared_ranges = 1024;
constexpr std::size_t max_secrets = 1024;
constexpr std::size_t max_secret_bytes = 256 * kib;

// What precedes the first wildcard is compared once; the rest, with every character of a name or a path.
std::size_t size_from_wildcard(std::string_view pattern) {
  return pattern.size() - std::min(pattern.size(), pattern.find_first_of("*?["));
}

struct RuleCost {
  std::size_t targets = 0;
  std::size_t longest_text = 0;
  std::size_t wildcard_bytes = 0;
  std::size_t port_ranges = 0;
  std::set<std::uint16_t> ports;

  void add(const HostPattern& host) {
    if (host.port != 0) ports.insert(host.port);
    if (host.last_port != 0) ++port_ranges;
  }

  void add(const std::vector<RuleTarget>& list, std::size_t times = 1) {
    targets += times * std::max<std::size_t>(list.size(), 1);
    for (const auto& [host, path] : list) {
      add(host);
      longest_text = std::max(longest_text, host.text.size() + path.size());
      const std::size_t of_host = host.kind == HostPattern::Kind::glob ? size_from_wildcard(host.host) : 0;
      wildcard_bytes += times * (of_host + size_from_wildcard(path));
    }
  }

  void add(const RuleEntry& entry) {
    add(entry.targets);
    if (entry.reason) longest_text = std::max(longest_text, entry.reason->size());
    for (const GrantEntry& exception : entry.unless) add(exception.targets, entry.targets.size());
  }
};

RuleCost cost_of(const NetworkSettings& network) {
  RuleCost cost;
  const RequestRuleSettings& rules = network.rules;
  for (const auto* list : {&network.allowed_domains, &network.denied_domains}) {
    for (const HostPattern& host : *list) cost.add(host);
  }
  for (const auto* list : {&rules.allow_read, &rules.allow_write}) {
    for (const GrantEntry& entry : *list) cost.add(entry.targets);
  }
  for (const auto* list : {&rules.ask_read, &rules.ask_write, &rules.deny_read, &rules.deny_write}) {
    for (const RuleEntry& entry : *list) cost.add(entry);
  }
  return cost;
}

// An address in an open range is compared with each range of both lists.
std::size_t compared_ranges(const NetworkSettings& network) {
  std::size_t count = 0;
  for (const RangesForHost& entry : network.allowed_resolved_addresses)
    count += std::max<std::size_t>(entry.ranges.size(), 1);
  return count == 0 ? 0 : count + network.denied_resolved_addresses.size();
}

struct Amount {
  std::size_t used, limit;
  std::string_view what;
};

Result<> check_amounts(std::initializer_list<Amount> amounts) {
  for (const auto& [used, limit, what] : amounts) {
    if (used > limit) return fail("a shared proxy takes at most {} {} from a launcher", limit, what);
  }
  return {};
}

}  // namespace

Result<> check_untrusted(const Settings& launchers) {
  const std::string network_key = operators_key_in(launchers.network);
  const std::initializer_list<std::pair<bool, std::string_view>> keys = {
      {!network_key.empty(), network_key},
      {!launchers.credentials.inject.empty(), "credentials.inject"},
      {launchers.has_workloads, "workloads"},
      {!launchers.listeners.empty(), "listeners"},
      {launchers.mode != Enforcement::enforce, "mode"},
  };
  for (const auto& [is_set, key] : keys) {
    if (is_set) return fail("{} is for a shared proxy's operator to set, not a launcher", key);
  }
  return {};
}

Result<> check_cost(const NetworkSettings& launchers) {
  const RuleCost cost = cost_of(launchers);
  return check_amounts({{cost.targets, max_targets, "targets of request rules"},
                        {cost.longest_text, max_rule_text, "bytes in a rule's target or reason"},
                        {cost.wildcard_bytes, max_wildcard_bytes, "bytes of wildcard patterns"},
                        {cost.ports.size(), max_named_ports, "different ports"},
                        {cost.port_ranges, max_named_ports, "ranges of ports"},
                        {compared_ranges(launchers), max_compared_ranges, "allowed and denied address ranges"}});
}

Result<> check_cost(const Secrets& launchers) {
  std::size_t count = launchers.aws_keys.size();
  std::size_t bytes = 0;
  const auto add_bytes = [&](const Secret& secret) { bytes += secret.sentinel.size() + secret.real.size(); };
  for (const MaskedEntry& entry : launchers.entries) {
    count += std::max<std::size_t>(entry.secrets.size(), 1);
    std::ranges::for_each(entry.secrets, add_bytes);
  }
  for (const AwsKey& key : launchers.aws_keys) {
    for (const auto at : {std::optional(key.id), std::optional(key.secret), key.session_token}) {
      if (at) add_bytes(launchers.entries[*at].secrets.front());
    }
  }
  return check_amounts({{count, max_secrets, "secrets"}, {bytes, max_secret_bytes, "bytes of secrets and sentinels"}});
}

Result<NetworkSettings> narrowing_in(const json::Value& claim) {
  auto loaded = read_settings(json::Object{{"network", claim}}, "the token", Program::proxy);
  if (!loaded) return failure_of(loaded);
  NetworkSettings& network = loaded->settings.network;
  for (const json::Member& member : *claim.get<json::Object>()) {
    if (!token_may_set(member.key)) return fail("a token cannot set network.{}", schema::printable(member.key, 64));
  }
  if (auto cheap = check_cost(network); !cheap) return failure_of(cheap);
  const bool only_denies =
      std::ranges::none_of(network.given_keys, [](const std::string& key) { return key.starts_with("allow"); });
  if (only_denies) network.allowed_domains.push_back({.kind = HostPattern::Kind::everything, .text = "the token"});
  network.strict_allowlist = network.leaves_addresses_to_ceiling = true;
  return std::move(network);
}

Result<std::shared_ptr<const NetworkPolicy>> narrowed(std::shared_ptr<const NetworkPolicy> ceiling, NetworkSettings own,
                                                      std::vector<std::string>& warnings) {
  const NetworkSettings& above = ceiling->settings();
  if (above.http_proxy_port || above.socks_proxy_port) {
    return fail("the shared proxy hands connections to another, so it cannot enforce a launcher's settings");
  }
  narrow_network(own, {above, ceiling->has_rules(), warnings});
  return std::make_shared<NetworkPolicy>(std::move(own), nullptr, std::move(ceiling));
}

}  // namespace srt
