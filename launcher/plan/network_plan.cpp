#include "launcher/plan/network_plan.hpp"

#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

using Transparency = NetworkPlan::Transparency;

constexpr std::string_view hosts_file =
    "127.0.0.1 localhost localhost.localdomain\n"
    "::1 localhost ip6-localhost ip6-loopback\n";
constexpr std::string_view resolver_file = "nameserver 127.0.0.1\n";
// Without a search list, resolvers take the domain of the machine's name, if it has one. Otherwise this is best left
// out, since c-ares then calls a name that it cannot find misformatted. Musl would give up too, but for ndots:0.
constexpr std::string_view empty_search_list = "search .\noptions ndots:0\n";

// Our lists say nothing of what another proxy would refuse, so they must not offer a way round it.
Result<Transparency> transparency_of(const NetworkSettings& settings) {
  if (settings.transparent == false) return Transparency::off;
  const bool has_other_proxy = settings.http_proxy_port || settings.socks_proxy_port;
  if (!settings.transparent) return has_other_proxy ? Transparency::off : Transparency::if_possible;
  if (!has_other_proxy) return Transparency::required;
  return fail("network.transparent cannot be used with httpProxyPort or socksProxyPort: it would bypass that proxy");
}

Result<> check_is_free(std::string_view wanted_by, std::uint16_t port, Transparency transparency) {
  if (port == http_port || port == socks_port) {
    return fail("{}: port {} in the sandbox is the proxy's", wanted_by, port);
  }
  if (transparency != Transparency::off && (port == dns_port || port == redirect_port)) {
    return fail("{}: port {} in the sandbox is the proxy's, unless network.transparent is false", wanted_by, port);
  }
  return {};
}

// Other sources of hosts ask a daemon of the host's, or end the search before it gets to DNS.
std::string with_plain_host_lookups(std::string_view switch_file) {
  std::string edited;
  while (!switch_file.empty()) {
    const std::string_view line = take_until(switch_file, '\n');
    std::string_view sources = line;
    const bool is_for_hosts = equal_ignoring_case(trimmed(take_until(sources, ':')), "hosts");
    edited.append(is_for_hosts && trimmed(sources) != "files dns" ? "hosts: files dns" : line).push_back('\n');
  }
  return edited;
}

// A name that the command cannot see stays so. Resolvers then ask 127.0.0.1, which is where the proxy answers.
bool replace(Plan& plan, const Files& files, std::string_view name, std::string_view content) {
  const Resolved directory = resolve(files, parent_of(name));
  std::string path = join(directory.path, name_of(name));
  const Kind kind = directory.exists() && !is_in_dev_or_proc(path) ? files.kind(path) : Kind::absent;
  const Region& region = plan.files.region_of(path);
  const bool is_visible = region.access != Access::hidden || plan.files.links.contains(path);
  if (!is_visible || (kind != Kind::file && kind != Kind::link)) return false;
  if (plan.files.rules.has(path, Purpose::allow_write)) {
    plan.warnings.push_back(fmt::format("{}: it is replaced, unless network.transparent is false",
                                        plan.files.rules.origin_of(path, Purpose::allow_write)));
  }
  plan.network.resolver_files.push_back({std::move(path), std::string(content)});
  return true;
}

void replace_switch_file(Plan& plan, const Files& files, const SecretSource& source) {
  constexpr std::string_view name = "/etc/nsswitch.conf";
  const Resolved file = resolve(files, name);
  if (!file.exists() || plan.files.region_of(file.path).access == Access::hidden) return;
  const auto content = source.read(file.path, 1 * mib);
  if (!content) return;  // Nor can the command read it.
  if (const std::string edited = with_plain_host_lookups(*content); edited != *content) {
    replace(plan, files, name, edited);
  }
}

}  // namespace

Result<NetworkPlan> plan_network(const NetworkSettings& settings, const Caller& caller) {
  auto transparency = transparency_of(settings);
  if (!transparency) return failure_of(transparency);
  const std::set<std::uint16_t> local(settings.allow_local_ports.begin(), settings.allow_local_ports.end());
  if (local.size() > max_local_ports) return fail("network.allowLocalPorts: more than {} ports", max_local_ports);
  if (caller.published.size() > max_published_ports) return fail("--publish: more than {} ports", max_published_ports);
  for (const std::uint16_t port : local) {
    if (auto free = check_is_free("network.allowLocalPorts", port, *transparency); !free) return failure_of(free);
  }
  for (const auto& [on_host, inside] : caller.published) {
    if (auto free = check_is_free("--publish", inside, *transparency); !free) return failure_of(free);
    if (local.contains(inside)) return fail("--publish: port {} in the sandbox is taken by allowLocalPorts", inside);
  }
  return NetworkPlan{
      .transparency = *transparency, .local_ports = {local.begin(), local.end()}, .published = caller.published};
}

std::vector<std::string> advise_on_local_ports(const NetworkSettings& settings) {
  std::vector<std::string> advice;
  for (const HostPattern& entry : settings.allowed_domains) {
    const bool is_local =
        entry.host == "localhost" || (entry.port != 0 && (entry.host == "127.0.0.1" || entry.host == "::1"));
    const bool is_open = entry.port != 0 ? std::ranges::count(settings.allow_local_ports, entry.port) > 0
                                         : !settings.allow_local_ports.empty();
    if (is_local && !is_open)
      advice.push_back(
          fmt::format("network.allowedDomains: in the sandbox, {} is the sandbox itself; to reach a port of the "
                      "host's, list it in network.allowLocalPorts",
                      entry.text));
  }
  return advice;
}

void point_resolvers_at_proxy(Plan& plan, const Caller& caller, const Files& files, const SecretSource& source) {
  replace(plan, files, "/etc/hosts", hosts_file);
  replace_switch_file(plan, files, source);
  // The C library asks this cache of the host's before it looks at any file.
  if (plan.any_unix_socket || !plan.unix_sockets.empty()) replace(plan, files, "/var/run/nscd/socket", "");
  for (const char* name : {"LOCALDOMAIN", "RES_OPTIONS", "HOSTALIASES"}) unset_variable(plan.environment, name);
  const bool has_domain = caller.machine_name.contains('.');
  const std::string content = std::string(resolver_file).append(has_domain ? empty_search_list : "");
  if (!replace(plan, files, "/etc/resolv.conf", content) && has_domain) {
    set_variable(plan.environment, "LOCALDOMAIN", ".");
  }
}

}  // namespace srt::launcher
