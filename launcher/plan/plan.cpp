#include "launcher/plan/plan.hpp"

#include <algorithm>
#include <utility>

#include "launcher/plan/credentials.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/file_rules.hpp"
#include "launcher/plan/network_plan.hpp"
#include "launcher/plan/parent_proxies.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/ssh.hpp"
#include "launcher/plan/temporary_directory.hpp"
#include "launcher/plan/work_tree.hpp"
#include "launcher/rules/path.hpp"
#include "launcher/rules/remembered_files.hpp"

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
  if (has_border_below_repository(plan, files)) set_variable(inherited, "GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
  auto environment = command_environment(std::move(inherited), changes);
  if (!environment) return failure_of(environment);
  plan.environment = std::move(*environment);
  return {};
}

}  // namespace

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
  filter_variables(inherited, settings);
  if (auto set = set_variables(inherited, settings.environment, caller.home); !set) return failure_of(set);
  if (auto done = credentials.protect_variables(inherited); !done) return failure_of(done);
  if (auto planned = plan_files(plan, settings, caller, files, credentials); !planned) return failure_of(planned);
  keep_tracked_files(plan, files);
  fit_proxy_to_files(plan, settings, files);
  if (auto done = plan_environment(plan, std::move(inherited), settings, caller, files); !done) return failure_of(done);
  plan_ssh(plan, settings.network, caller, files, secrets);
  if (plan.network.transparency != NetworkPlan::Transparency::off) {
    point_resolvers_at_proxy(plan, caller, files, secrets);
  }
  return plan;
}

}  // namespace srt::launcher
