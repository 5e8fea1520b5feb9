#include "proxy/exchange/directory.hpp"

#include <algorithm>

namespace srt {

Result<std::shared_ptr<const Directory>> Directory::build(const Settings& settings, const Materials& materials,
                                                          std::vector<std::string>& warnings) {
  auto directory = std::make_shared<Directory>();
  directory->limits_ = materials.defaults.with(settings.limits);
  if (std::cmp_greater(settings.limits.connections.value_or(0), directory->limits_.connections)) {
    warnings.push_back(
        fmt::format("limits.connections: the limit on open files allows only {}", directory->limits_.connections));
  }
  for (std::size_t at = 0; at < settings.listeners.size(); ++at) {
    const auto added = directory->add_door(settings.listeners[at]);
    if (!added) return fail("listeners.{}.tls.{}", at, added.error().message);
  }
  std::vector<WorkloadSettings> workloads = effective_workloads(settings);
  for (std::size_t at = 0; at < workloads.size(); ++at) {
    const std::string key = settings.workloads.empty() ? "" : fmt::format("workloads.{}: ", at);
    std::vector<std::string> own_warnings;
    const auto added = directory->add_workload(std::move(workloads[at]), workloads.size(), materials, own_warnings);
    for (const std::string& warning : own_warnings) warnings.push_back(key + warning);
    if (!added) return fail("{}{}", key, added.error().message);
  }
  return directory;
}

Result<> Directory::add_door(const ListenerSettings& settings) {
  Door& door = doors_.emplace_back(settings.name);
  if (settings.proxy_protocol_from) door.proxy_protocol_from.emplace(*settings.proxy_protocol_from);
  if (!settings.tls) return {};
  auto front = tls::Front::load(*settings.tls);
  if (!front) return failure_of(front);
  door.tls = std::move(*front);
  return {};
}

Result<> Directory::add_workload(WorkloadSettings settings, std::size_t count, const Materials& materials,
                                 std::vector<std::string>& warnings) {
  const Workload* before = materials.previous != nullptr ? materials.previous->find(settings.name) : nullptr;
  const auto account = before != nullptr
                           ? before->shared_account()
                           : std::make_shared<Account>(settings.name, materials.metrics.for_workload(settings.name));
  matcher_.add(settings);

  if (!settings.credentials.files.empty() || !settings.credentials.env_vars.empty()) {
    warnings.emplace_back("credentials.files and credentials.envVars have an effect only under srt-launch");
  }
  auto vault = Vault::create(settings.network, settings.credentials, {}, warnings);
  if (!vault) return failure_of(vault);
  auto workload = materials.ready_made ? materials.ready_made
                                       : Workload::from(std::move(settings.network), &account->generated_authority);
  if (!workload) return failure_of(workload);
  if (*vault && before != nullptr && before->vault() != nullptr) (*vault)->remember(*before->vault());
  if (*vault) (*workload)->set_vault(std::move(*vault));
  (*workload)->enrol(account, limits_.for_workload(settings.limits, count));
  workloads_.push_back(std::move(*workload));
  return {};
}

const Workload* Directory::find(std::string_view name) const {
  const auto found =
      std::ranges::find(workloads_, name, [](const auto& each) -> std::string_view { return each->account().name; });
  return found != workloads_.end() ? found->get() : nullptr;
}

OrRefusal<std::shared_ptr<Workload>> Directory::identify(const Identity& client) const {
  auto position = matcher_.find(client);
  if (!position) return failure_of(position);
  return workloads_[*position];
}

}  // namespace srt
