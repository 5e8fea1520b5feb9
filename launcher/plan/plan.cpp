#include "launcher/plan/plan.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "launcher/plan/credentials.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/file_plan.hpp"
#include "launcher/plan/network_plan.hpp"
#include "launcher/plan/path.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/remembered_files.hpp"
#include "policy/settings/report.hpp"

namespace srt::launcher {
namespace {

std::optional<std::string> temporary_directory(const FilesystemSettings& settings, const Caller& caller,
                                               const Files& files, const FilePlan& plan) {
  if (settings.disabled || settings.default_allow) return std::nullopt;
  if (const auto chosen = chosen_temporary_directory(caller.environment)) return std::string(*chosen);
  const Resolved usual = resolve(files, default_temporary_directory);
  const Access access = plan.region_of(usual.path).access;
  const bool is_usable = access == Access::scratch || (usual.kind == Kind::directory && access == Access::writable);
  return std::string(is_usable ? default_temporary_directory : "/dev/shm");
}

bool needs_no_quoting(std::string_view path) {
  return std::ranges::all_of(path, [](char c) { return is_alnum(c) || std::string_view("/._+-").contains(c); });
}

Result<> check_working_directory(std::string_view path) {
  if (!is_within(parent_of(path), "/dev") || path == "/dev/shm" || path == "/dev/pts") return {};
  return fail("cannot work in {}: the sandbox has a /dev and a /dev/shm of its own, without the host's files", path);
}

std::string describe(const ProxyPlan& proxy) {
  if (!proxy.shared) return proxy.starts_at_once ? "starts at once" : "starts at the first connection";
  return fmt::format("shared, at {}; {}{}", proxy.shared->socket,
                     proxy.shared->lends_policy ? "its policy applies" : "its policy is the ceiling",
                     proxy.shared->terminates_tls ? ", and it terminates TLS" : "");
}

}  // namespace

const Region& FilePlan::region_of(std::string_view path) const {
  for (;; path = parent_of(path)) {
    const auto region = std::ranges::lower_bound(regions, path, TreeOrder{}, &Region::path);
    if (region != regions.end() && region->path == path) return *region;
  }
}

bool denies_writes_in_writable_tree(const FilePlan& files, const Region& region) {
  return (region.access == Access::read_only || region.access == Access::hidden) &&
         files.region_of(parent_of(region.path)).access == Access::writable;
}

Result<Plan> make_plan(const Settings& settings, const Caller& caller, const Files& host, const SecretSource& secrets) {
  if (auto checked = check_working_directory(caller.directory); !checked) return failure_of(checked);
  const RememberedFiles files(host);
  Plan plan{.directory = caller.directory,
            .any_unix_socket = settings.network.allow_all_unix_sockets,
            .nested_user_namespaces = settings.allow_nested_user_namespaces,
            .may_show_host_processes = settings.enable_weaker_nested_sandbox};
  auto network = plan_network(settings.network, caller);
  if (!network) return failure_of(network);
  plan.network = std::move(*network);
  auto proxy = plan_proxy(settings, caller, files, plan.warnings);
  if (!proxy) return failure_of(proxy);
  plan.proxy = std::move(*proxy);
  CredentialPlanner credentials(settings.credentials, secrets, plan);
  Environment inherited = caller.environment;
  if (auto done = credentials.protect_variables(inherited); !done) return failure_of(done);
  if (auto planned = plan_files(plan, settings, caller, files, credentials); !planned) return failure_of(planned);
  fit_proxy_to_files(plan, settings, files);

  const std::string& relay = caller.launcher_program;
  const bool is_usable = needs_no_quoting(relay) && plan.files.region_of(relay).access != Access::hidden;
  if (!is_usable && files.kind(relay) == Kind::file && !is_replaced(relay)) plan.aliased_relay = relay;

  auto environment = command_environment(
      std::move(inherited), {.temporary_directory = temporary_directory(settings.filesystem, caller, files, plan.files),
                             .relay_program = is_usable ? relay : std::string(relay_alias),
                             .git_safe_directories = settings.git_safe_directories,
                             .has_trust_bundle = plan.proxy.termination.has_value(),
                             .parent_logins = parent_logins(settings.network.parent_proxy, caller)});
  if (!environment) return failure_of(environment);
  plan.environment = std::move(*environment);
  if (plan.network.transparency != NetworkPlan::Transparency::off)
    point_resolvers_at_proxy(plan, caller, files, secrets);
  return plan;
}

std::vector<std::string> describe(const Plan& plan) {
  constexpr std::array access_names{"hidden", "read-only", "writable", "scratch"};
  constexpr std::array transparency_names{"by the proxy variables only", "transparent, if the kernel can",
                                          "transparent"};
  std::vector<std::string> lines;
  const auto add = [&](std::string_view label, std::string_view text) {
    lines.push_back(fmt::format("{:<9} {}", label, schema::printable(text, text.size())));
  };
  for (const Region& region : plan.files.regions) {
    add(region.mask ? "masked" : access_names.at(std::to_underlying(region.access)),
        fmt::format("{}  ({})", region.path, region.origin));
  }
  for (const std::string& path : plan.files.pins) add("pinned", path);
  for (const Link& link : plan.files.links) add("link", fmt::format("{} -> {}", link.path, link.target));
  for (const Link& link : plan.files.held_links) add("held", fmt::format("{} -> {}", link.path, link.target));
  for (const StandIn& stand_in : plan.files.stand_ins) add("stand-in", stand_in.path);
  for (const std::string& path : plan.unix_sockets) add("socket", path);
  const NetworkPlan& network = plan.network;
  for (const ReplacedFile& file : network.resolver_files) add("replaced", file.path);
  for (const std::uint16_t port : network.local_ports) add("local", std::to_string(port));
  for (const auto& [on_host, inside] : network.published) add("published", fmt::format("{} -> {}", on_host, inside));
  add("network", transparency_names.at(std::to_underlying(network.transparency)));
  add("proxy", describe(plan.proxy));
  return lines;
}

}  // namespace srt::launcher
