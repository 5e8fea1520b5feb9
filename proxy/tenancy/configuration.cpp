#include "proxy/tenancy/configuration.hpp"

#include <algorithm>

namespace srt {

Result<std::shared_ptr<const Configuration>> Configuration::build(const Settings& settings, const Inputs& inputs,
                                                                  std::vector<std::string>& warnings) {
  auto configuration = std::make_shared<Configuration>();
  configuration->usage_ = inputs.previous ? inputs.previous->usage_ : std::make_shared<Usage>();
  configuration->limits_ = inputs.defaults.with(settings.limits);
  if (std::cmp_greater(settings.limits.connections.value_or(0), configuration->limits_.connections)) {
    warnings.push_back(
        fmt::format("limits.connections: the limit on open files allows only {}", configuration->limits_.connections));
  }
  for (std::size_t at = 0; at < settings.listeners.size(); ++at) {
    const auto added = configuration->add_listener(settings.listeners[at]);
    if (!added) return fail("listeners.{}.tls.{}", at, added.error().message);
  }
  std::vector<WorkloadSettings> workloads = effective_workloads(settings);
  for (std::size_t at = 0; at < workloads.size(); ++at) {
    const std::string key = settings.workloads.empty() ? "" : fmt::format("workloads.{}: ", at);
    std::vector<std::string> own_warnings;
    const auto added = configuration->add_workload(std::move(workloads[at]), workloads.size(), inputs, own_warnings);
    for (const std::string& warning : own_warnings) warnings.push_back(key + warning);
    if (!added) return fail("{}{}", key, added.error().message);
  }
  return configuration;
}

Result<> Configuration::add_listener(const ListenerSettings& settings) {
  ListenerRules& rules = listeners_.emplace_back(settings.name);
  if (settings.proxy_protocol_from) rules.proxy_protocol_from.emplace(*settings.proxy_protocol_from);
  if (!settings.tls) return {};
  auto tls = tls::ListenerTls::load(*settings.tls);
  if (!tls) return failure_of(tls);
  rules.tls = std::move(*tls);
  return {};
}

Result<> Configuration::add_workload(WorkloadSettings settings, std::size_t count, const Inputs& inputs,
                                     std::vector<std::string>& warnings) {
  const Workload* before = inputs.previous != nullptr ? inputs.previous->find(settings.name) : nullptr;
  const auto account = before != nullptr ? before->shared_account() : std::make_shared<Account>(settings.name);
  matcher_.add(settings);

  if (!settings.credentials.files.empty() || !settings.credentials.env_vars.empty()) {
    warnings.emplace_back("credentials.files and credentials.envVars have an effect only under srt-launch");
  }
  auto vault = Vault::create(settings.network, settings.credentials, {}, warnings);
  if (!vault) return failure_of(vault);
  auto workload = inputs.ready_made ? inputs.ready_made
                                    : Workload::from(std::move(settings.network), &account->generated_authority);
  if (!workload) return failure_of(workload);
  if (*vault && before != nullptr && before->vault() != nullptr) (*vault)->remember(*before->vault());
  if (*vault) (*workload)->set_vault(std::move(*vault));
  (*workload)->set_account(account, limits_.for_workload(settings.limits, count));
  workloads_.push_back(std::move(*workload));
  return {};
}

const Workload* Configuration::find(std::string_view name) const {
  const auto found =
      std::ranges::find(workloads_, name, [](const auto& each) -> std::string_view { return each->account().name; });
  return found != workloads_.end() ? found->get() : nullptr;
}

OrRefusal<std::shared_ptr<Workload>> Configuration::identify(const Identity& client) const {
  auto position = matcher_.find(client);
  if (!position) return failure_of(position);
  return workloads_[*position];
}

}  // namespace srt
