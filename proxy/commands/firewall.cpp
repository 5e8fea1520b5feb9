#include <filesystem>

#include "base/text.hpp"
#include "policy/workloads.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/record/log.hpp"
#include "proxy/server/settings_file.hpp"

namespace srt {
namespace {

constexpr std::string_view about_firewall =
    "Prints nftables rules for the machines behind those interfaces. Their TCP and DNS go to the gateway and dns\n"
    "listeners, and all else is dropped. Load the rules with nft -f; they replace any that this printed before.\n";

// A table must exist to be deleted, and nft applies a whole file at once.
constexpr std::string_view main_table = R"(table inet srt
delete table inet srt
table inet srt {{
  set lookups {{ type iface_index; flags dynamic, timeout; timeout 10s; size 262144; }}

  # Before fragments are put together: an error about one would be sent to its source, with its data.
  chain arrive {{
    type filter hook prerouting priority -450
{arrive}  }}
  chain translate {{
    type nat hook prerouting priority dstnat - 10
{translate}  }}
  chain input {{
    type filter hook input priority filter
{input}  }}
  chain forward {{
    type filter hook forward priority filter
{forward}  }}
  # The kernel makes this error before any rule has seen the packet that it quotes.
  chain output {{
    type filter hook output priority filter
    icmpv6 type parameter-problem drop
  }}

  chain check_source {{
    ip6 saddr {{ ::, fe80::/10 }} icmpv6 type {{ nd-neighbor-solicit, nd-neighbor-advert, nd-router-solicit }} accept
    fib saddr . iif oif missing drop
    udp dport 53 update @lookups {{ iif limit rate over 5000/second burst 1000 packets }} drop
  }}
  chain to_proxy {{
{to_proxy}  }}
  chain from_workloads {{
    meta nfproto ipv6 icmpv6 type {{ nd-neighbor-solicit, nd-neighbor-advert, nd-router-solicit }} accept
    ct direction reply accept
    ct state related accept
{from_workloads}    drop
  }}
}}
)";

constexpr std::string_view bridge_table = R"(table bridge srt
delete table bridge srt
table bridge srt {{
  # An interface that has joined a bridge would meet none of the rules above.
  chain arrive {{
    type filter hook prerouting priority filter
{}  }}
  chain forward {{
    type filter hook forward priority filter
{}  }}
}}
)";

struct Chains {
  std::string arrive, to_proxy, from_workloads;
};

Result<std::vector<std::string>> interfaces_in(const CommandLine& line, std::string_view flag) {
  std::vector<std::string> names;
  for (auto [at, end] = line.options.equal_range(flag); at != end; ++at) {
    const std::string_view stem =
        std::string_view(at->second).substr(0, at->second.size() - (at->second.ends_with('*') ? 1 : 0));
    if (!is_name(stem) || at->second.size() > 15)
      return fail("--{}: must be the name of an interface, or its start and a *", flag);
    if (stem == "lo" || (at->second.ends_with('*') && stem == "l"))
      return fail("--{}: loopback has no machine behind it", flag);
    names.push_back(at->second);
  }
  return names;
}

// The frames that a bridge passes between its ports meet no rule for IP, and the rest seem to come from the bridge.
Result<> check_bridges(const std::vector<std::string>& interfaces, bool has_ports) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/sys/class/net", ignored)) {
    const std::string name = entry.path().filename();
    const auto names_it = [&](std::string_view given) {
      return given.ends_with('*') ? name.starts_with(given.substr(0, given.size() - 1)) : name == given;
    };
    if (std::ranges::none_of(interfaces, names_it)) continue;
    if (const std::string master = std::filesystem::read_symlink(entry.path() / "master", ignored).filename();
        !master.empty()) {
      return fail("{0} is a port of {1}; give --interface {1} --bridge-port {0}", name, master);
    }
    if (!has_ports && std::filesystem::exists(entry.path() / "bridge", ignored)) {
      return fail("{} is a bridge; name its ports with --bridge-port, or its machines could reach each other", name);
    }
  }
  return {};
}

std::string for_each(const std::vector<std::string>& interfaces, std::string_view direction, std::string_view verdict) {
  std::string rules;
  for (const std::string& name : interfaces) rules += fmt::format("    {} \"{}\" {}\n", direction, name, verdict);
  return rules;
}

Result<Endpoint> endpoint_for_machines(const ListenerSettings& listener) {
  const std::optional<Endpoint> endpoint = listening_endpoint(listener.address);
  if (endpoint && endpoint->port != 0 && !endpoint->address.is_loopback()) return *endpoint;
  return fail("the listener {} needs a fixed port, on every address or on one that the machines can reach",
              listener.name);
}

// Which packets that listener can take, as the start of a rule.
std::string_view family_of(const Endpoint& listener) {
  if (listener.address.is_v4()) return "meta nfproto ipv4 ";
  return listener.address.is_unspecified() ? "" : "meta nfproto ipv6 ";
}

void redirect(Chains& chains, const Endpoint& listener, bool is_for_dns) {
  const std::string_view protocols = is_for_dns ? "meta l4proto { tcp, udp }" : "meta l4proto tcp";
  const std::string target =
      listener.address.is_unspecified()
          ? fmt::format("redirect to :{}", listener.port)
          : fmt::format("dnat {} to {}", listener.address.is_v4() ? "ip" : "ip6", listener.text());
  chains.to_proxy +=
      fmt::format("    {}{}{} {}\n", family_of(listener), protocols, is_for_dns ? " th dport 53" : "", target);
  // From elsewhere, nobody may ask in a machine's name.
  if (is_for_dns)
    chains.arrive +=
        fmt::format("    udp dport {} fib daddr type local fib saddr . iif oif missing drop\n", listener.port);
  // Another program may have the same port on another address, but no packet gets there without this translation.
  const std::string_view asked = is_for_dns ? " ct original proto-dst 53" : "";
  chains.from_workloads +=
      fmt::format("    {}{} th dport {}{} accept\n", family_of(listener), protocols, listener.port, asked);
}

Result<> open_listener(Chains& chains, const Settings& settings, std::string_view name) {
  const auto listener = std::ranges::find(settings.listeners, name, &ListenerSettings::name);
  if (listener == settings.listeners.end() || listener->administrators || listener->is_gateway ||
      listener->is_for_dns) {
    return fail("--listener: the settings have no listener of that name for clients that know of a proxy");
  }
  Result<Endpoint> endpoint = endpoint_for_machines(*listener);
  if (!endpoint) return failure_of(endpoint);
  const std::string place =
      endpoint->address.is_unspecified()
          ? fmt::format("{}fib daddr type local", family_of(*endpoint))
          : fmt::format("{} daddr {}", endpoint->address.is_v4() ? "ip" : "ip6", endpoint->address.text());
  for (std::string* chain : {&chains.to_proxy, &chains.from_workloads})
    *chain += fmt::format("    {} tcp dport {} accept\n", place, endpoint->port);
  return {};
}

Result<Chains> chains_for(const Settings& settings, const CommandLine& line) {
  Chains chains;
  for (auto [at, end] = line.options.equal_range("listener"); at != end; ++at) {
    if (auto opened = open_listener(chains, settings, at->second); !opened) return failure_of(opened);
  }
  for (const auto use : {&ListenerSettings::is_for_dns, &ListenerSettings::is_gateway}) {
    for (const ListenerSettings& listener : settings.listeners) {
      if (!(listener.*use)) continue;
      Result<Endpoint> endpoint = endpoint_for_machines(listener);
      if (!endpoint) return failure_of(endpoint);
      redirect(chains, *endpoint, listener.is_for_dns);
    }
  }
  if (chains.to_proxy.empty()) return fail("the settings have no listener with gateway: true");
  return chains;
}

Result<int> run_firewall(const CommandLine& line) {
  const auto interfaces = interfaces_in(line, "interface");
  auto ports = interfaces ? interfaces_in(line, "bridge-port") : interfaces;
  if (!ports) return failure_of(ports);
  if (line.option("settings") == nullptr || interfaces->empty()) return fail("--settings and --interface are required");
  if (auto checked = check_bridges(*interfaces, !ports->empty()); !checked) return failure_of(checked);
  std::vector<std::string> warnings;
  Result<Settings> settings = read_settings_file(*line.option("settings"), warnings);
  Log::announce_warnings(warnings);
  Result<Chains> chains = settings ? chains_for(*settings, line) : failure_of(settings);
  if (!chains) return failure_of(chains);

  const auto from = [&](std::string_view verdict) { return for_each(*interfaces, "iifname", verdict); };
  std::string rules =
      fmt::format(main_table, fmt::arg("arrive", from("jump check_source") + chains->arrive),
                  fmt::arg("translate", from("jump to_proxy")), fmt::arg("input", from("jump from_workloads")),
                  fmt::arg("forward", from("drop") + for_each(*interfaces, "oifname", "drop")),
                  fmt::arg("to_proxy", chains->to_proxy), fmt::arg("from_workloads", chains->from_workloads));
  rules += fmt::format(bridge_table, from("drop"), for_each(*ports, "iifname", "drop"));
  return print_and_exit(rules, 0);
}

}  // namespace

Command firewall_command() {
  return {.name = "firewall",
          .synopsis = "--settings FILE --interface NAME [OPTION]...",
          .about = about_firewall,
          .flags = {Flag{"settings", "FILE", "the settings, for their listeners"},
                    Flag{"interface", "NAME", "where machines are attached; may end in * (repeatable)"},
                    Flag{"bridge-port", "NAME", "a port of such a bridge; may end in * (repeatable)"},
                    Flag{"listener", "NAME", "a proxy listener that they may also use (repeatable)"}},
          .repeatable = {"interface", "bridge-port", "listener"},
          .run = run_firewall};
}

}  // namespace srt
