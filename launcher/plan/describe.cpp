#include "launcher/plan/describe.hpp"

#include <array>
#include <utility>

#include "policy/settings/protected_names.hpp"
#include "policy/settings/report.hpp"

namespace srt::launcher {
namespace {

std::string describe_proxy(const ProxyPlan& proxy) {
  if (!proxy.shared) return proxy.starts_at_once ? "starts at once" : "starts at the first connection";
  return fmt::format("shared, at {}{}; {}{}", proxy.shared->socket,
                     proxy.starts_at_once ? "" : ", from the first connection",
                     proxy.shared->lends_policy ? "its policy applies" : "its policy is the ceiling",
                     proxy.shared->terminates_tls ? ", and it terminates TLS" : "");
}

std::string describe_enforcer(const FilePlan& files) {
  if (files.is_brokered) return "judged by the broker";
  return "held by mounts alone, since " +
         (files.broker_obstacle.empty() ? "no rule lies in a writable tree" : files.broker_obstacle);
}

// What the judge knows by name, written out as denies.
std::vector<std::string> git_paths(const PathRules& rules, const Protection& protection, const Files& files) {
  std::vector<std::string> paths;
  for (const auto& [path, entry] : rules.entries()) {
    if (has_any(entry.here, Purpose::git_config, Purpose::keep_content)) paths.push_back(path);
    if (!has_any(entry.here, Purpose::git_directory) || files.kind(path) != Kind::directory) continue;
    if (protection.protects(git_hooks_name)) paths.push_back(join(path, "hooks"));
    if (protection.protects(git_config_name)) paths.push_back(join(path, "config"));
  }
  return paths;
}

}  // namespace

PathRules rules_in_force(const FilePlan& plan, const Files& files) {
  if (!plan.is_brokered) return plan.rules;
  const auto& protection = plan.book.protection;
  const auto matches =
      survey(plan.rules, protection, listed_denies | tags(Purpose::allow_read, Purpose::protected_name), files);
  PathRules rules = RuleResolver::resolve_again(plan.book, matches, files);
  if (!protection) return rules;
  for (const Match& match : matches) {
    if (match.purpose == Purpose::protected_name) rules.add(match.path, Purpose::deny_write, match.origin);
  }
  for (const std::string& path : git_paths(rules, *protection, files))
    rules.add(path, Purpose::deny_write, protected_origin);
  return rules;
}

std::vector<Region> regions_of(const FilePlan& plan, const PathRules& rules) {
  FilePlan listed;
  for (const auto& [path, entry] : rules.entries()) {
    const bool decides =
        (entry.here & (listed_denies | tags(Purpose::allow_read, Purpose::allow_write, Purpose::from_host))) != 0;
    if (path != "/" && (!decides || has_any(entry.here, Purpose::alias))) continue;
    const Standing standing = rules.standing_of(path);
    Region region{.path = path, .access = standing.access, .origin = std::string(standing.origin)};
    if (const Region& mounted = plan.region_of(path); mounted.path == path) region.mask = mounted.mask;
    if (path == "/" || region.mask || listed.region_of(parent_of(path)).access != region.access) {
      listed.regions.push_back(std::move(region));
    }
  }
  return std::move(listed.regions);
}

std::string plan_line(std::string_view label, std::string_view text) {
  return fmt::format("{:<9} {}", label, schema::printable(text, text.size()));
}

std::vector<std::string> describe(const Plan& plan, const PathRules& rules) {
  constexpr std::array access_names{"hidden", "read-only", "writable", "scratch"};
  constexpr std::array transparency_names{"by the proxy variables only", "transparent, if the kernel can",
                                          "transparent"};
  std::vector<std::string> lines;
  const auto add = [&](std::string_view label, std::string_view text) { lines.push_back(plan_line(label, text)); };
  for (const Region& region : regions_of(plan.files, rules)) {
    add(region.mask ? "masked" : access_names.at(std::to_underlying(region.access)),
        fmt::format("{}  ({})", region.path, region.origin));
  }
  for (const auto& [directory, text, purpose, origin] : rules.patterns()) {
    add("pattern", fmt::format("{}  ({})", join(directory, text), origin));
  }
  for (const std::string& path : plan.files.mirrors) {
    if (plan.files.region_of(path).path == path) add("mirror", path);
  }
  for (const std::string& path : plan.files.devices) add("device", path);
  for (const std::string& path : plan.files.pins) add("pinned", path);
  for (const auto& [path, target] : plan.files.links) add("link", fmt::format("{} -> {}", path, target));
  for (const auto& [path, target] : plan.files.held_links) add("held", fmt::format("{} -> {}", path, target));
  for (const StandIn& stand_in : plan.files.stand_ins) add("stand-in", stand_in.path);
  add("writes", describe_enforcer(plan.files));
  for (const std::string& path : plan.unix_sockets) add("socket", path);
  if (plan.any_unix_socket) add("socket", "every one of the host's  (allowAllUnixSockets)");
  const NetworkPlan& network = plan.network;
  const bool is_off = network.transparency == NetworkPlan::Transparency::off;
  for (const ReplacedFile& file : is_off ? network.relay_files : network.resolver_files) add("replaced", file.path);
  for (const std::uint16_t port : network.local_ports) add("local", std::to_string(port));
  for (const auto& [on_host, inside] : network.published) add("published", fmt::format("{} -> {}", on_host, inside));
  add("network", transparency_names.at(std::to_underlying(network.transparency)));
  add("proxy", describe_proxy(plan.proxy));
  return lines;
}

}  // namespace srt::launcher
