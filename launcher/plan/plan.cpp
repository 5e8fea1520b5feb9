#include "launcher/plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "launcher/plan/credentials.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/file_plan.hpp"
#include "launcher/plan/network_plan.hpp"
#include "launcher/plan/parent_proxies.hpp"
#include "launcher/plan/path.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/remembered_files.hpp"
#include "launcher/plan/ssh.hpp"
#include "launcher/plan/temporary_directory.hpp"

namespace srt::launcher {
namespace {

Result<> check_working_directory(std::string_view path) {
  if (!is_within(parent_of(path), "/dev") || path == "/dev/shm" || path == "/dev/pts") return {};
  return fail("cannot work in {}: the sandbox has a /dev and a /dev/shm of its own, without the host's files", path);
}

Result<> plan_environment(Plan& plan, Environment inherited, const Settings& settings, const Caller& caller,
                          const Files& files) {
  EnvironmentChanges changes{.git_safe_directories = settings.git_safe_directories,
                             .has_trust_bundle = plan.proxy.termination.has_value(),
                             .parent_logins = parent_logins(settings.network.parent_proxy, caller.environment)};
  if (confines_writes(settings.filesystem)) {
    changes.temporary_directory = temporary_directory(caller, files, plan.files);
  }
  auto environment = command_environment(std::move(inherited), changes);
  if (!environment) return failure_of(environment);
  plan.environment = std::move(*environment);
  return {};
}

}  // namespace

const Region& FilePlan::region_of(std::string_view path) const {
  for (;; path = parent_of(path)) {
    const auto region = std::ranges::lower_bound(regions, path, TreeOrder{}, &Region::path);
    if (region != regions.end() && region->path == path) return *region;
  }
}

bool FilePlan::is_in_writable_tree(std::string_view path) const {
  return std::ranges::any_of(
      regions, [&](const Region& region) { return region.access == Access::writable && is_within(path, region.path); });
}

bool FilePlan::has_link_in_writable_tree(const Resolved& resolved) const {
  return std::ranges::any_of(resolved.links, [&](const Link& link) { return is_in_writable_tree(link.path); });
}

bool FilePlan::is_write_guard(const Region& region) const {
  return !region.takes_writes() && region_of(parent_of(region.path)).access == Access::writable;
}

bool FilePlan::has_pins_or_write_guards() const {
  return !pins.empty() || std::ranges::any_of(regions, [&](const Region& region) { return is_write_guard(region); });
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
  CredentialPlanner credentials(settings, secrets, plan);
  if (auto checked = credentials.check_hosts(); !checked) return failure_of(checked);
  Environment inherited = caller.environment;
  if (auto done = credentials.protect_variables(inherited); !done) return failure_of(done);
  if (auto planned = plan_files(plan, settings, caller, files, credentials); !planned) return failure_of(planned);
  fit_proxy_to_files(plan, settings, files);
  if (auto done = plan_environment(plan, std::move(inherited), settings, caller, files); !done) return failure_of(done);
  plan_ssh(plan, caller, files, secrets);
  if (plan.network.transparency != NetworkPlan::Transparency::off) {
    point_resolvers_at_proxy(plan, caller, files, secrets);
  }
  return plan;
}

}  // namespace srt::launcher
