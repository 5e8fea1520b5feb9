#include "proxy/tenancy/sandbox.hpp"

#include "certs/openssl.hpp"
#include "policy/narrowing.hpp"
#include "policy/network_keys.hpp"
#include "policy/settings/load.hpp"

namespace srt {

constexpr std::size_t max_untrusted_keyring_bytes = 4 * mib;

Result<std::shared_ptr<Workload>> Sandbox::workload_of(std::optional<std::uint32_t> user,
                                                       const Configuration& configuration) {
  auto found = configuration.directory().identify({.user_id = user});
  if (!found) return fail("no workload of the proxy matches user {}", user.value_or(0));
  return std::move(found->workload);
}

Result<std::unique_ptr<Sandbox>> Sandbox::create(control::Attach message, std::optional<std::uint32_t> user,
                                                 const Configuration& configuration,
                                                 std::vector<std::string>& warnings) {
  std::unique_ptr<Sandbox> sandbox(new Sandbox);
  sandbox->command_id_ = std::move(message.command_id);
  sandbox->user_ = user;
  sandbox->inherits_ = message.inherits;
  if (message.inherits && !user) return fail("a private proxy has no policy to inherit");
  auto settings = sandbox->read(std::move(message.settings));
  if (!settings) return failure_of(settings);
  auto operators = workload_of(user, configuration);
  if (!operators) return failure_of(operators);
  sandbox->operators_ = std::move(*operators);
  if (auto allowed = message.secrets.entries.empty() ? Result<>() : sandbox->allow_secrets(); !allowed)
    return failure_of(allowed);
  if (auto kept = sandbox->keep_secrets(*settings, std::move(message.secrets), warnings); !kept) {
    return failure_of(kept);
  }

  if (user && !message.inherits) sandbox->narrowing_ = std::exchange(settings->network, {});
  Result<> ready = user ? sandbox->derive_workload(warnings) : sandbox->rule_alone(std::move(settings->network));
  if (ready && message.update) ready = sandbox->update(std::move(*message.update));
  if (!ready) return failure_of(ready);
  return sandbox;
}

Result<Settings> Sandbox::read(json::Value document) const {
  auto loaded = read_settings(std::move(document), "the launcher's settings", Program::proxy);
  if (!loaded) return failure_of(loaded);
  Result<> checked = user_ ? check_untrusted(loaded->settings) : Result<>();
  if (checked && user_ && !inherits_) checked = check_cost(loaded->settings.network);
  if (!checked) return failure_of(checked);
  return std::move(loaded->settings);
}

Result<> Sandbox::allow_secrets() const {
  if (dialect_with(operators_->decider()).takes_launchers_secrets) return {};
  return fail("the proxy takes no masked credentials, since its decider would not see what is sent");
}

Result<> Sandbox::keep_secrets(const Settings& settings, Secrets secrets, std::vector<std::string>& warnings) {
  if (auto checked = user_ ? check_cost(secrets) : Result<>(); !checked) return checked;
  auto vault = Vault::create(settings.network, settings.credentials, std::move(secrets), warnings);
  if (!vault) return failure_of(vault);
  vault_ = std::move(*vault);
  if (user_ && vault_) vault_->limit_keyrings(max_untrusted_keyring_bytes);
  return {};
}

Result<> Sandbox::rule_alone(NetworkSettings network) {
  certs::load_configuration();  // The command may be able to change it later.
  Workload::Parts parts = operators_->parts();
  auto authority = network.tls_terminate ? certs::Authority::from_settings(*network.tls_terminate) : nullptr;
  if (!authority) return failure_of(authority);
  parts.authority = std::move(*authority);
  auto parents = parents_for(network);
  if (!parents) return failure_of(parents);
  workload_ = std::make_shared<Workload>(std::make_shared<NetworkPolicy>(std::move(network), std::move(*parents)),
                                         std::move(parts));
  return {};
}

Result<> Sandbox::derive_workload(std::vector<std::string>& warnings) {
  if (inherits_) {
    workload_ = operators_;
    return {};
  }
  const bool is_current = workload_ && workload_->policy()->ceiling() == operators_->policy().get();
  auto policy = is_current ? workload_->policy() : narrowed(operators_->policy(), *narrowing_, warnings);
  if (!policy) return failure_of(policy);
  if ((*policy)->settings().tls_terminate && operators_->authority() == nullptr && !own_authority_) {
    auto generated = certs::Authority::from_settings({});
    if (!generated) return failure_of(generated);
    own_authority_ = std::move(*generated);
  }
  Workload::Parts parts = operators_->parts();
  if (!parts.authority) parts.authority = own_authority_;
  workload_ = std::make_shared<Workload>(std::move(*policy), std::move(parts));
  return {};
}

Result<> Sandbox::derive_policy() {
  std::vector<std::string> warnings;
  auto policy = narrowed(operators_->policy(), *narrowing_, warnings);
  if (!policy) return failure_of(policy);
  workload_->set_policy(std::move(*policy));
  return {};
}

Result<> Sandbox::update(json::Value document) {
  if (inherits_) return fail("a launcher that inherits the proxy's policy has none to update");
  auto settings = read(std::move(document));
  if (!settings) return failure_of(settings);
  if (vault_) vault_->set_sigv4(settings->credentials.sigv4);
  if (!narrowing_) {
    workload_->update(std::move(settings->network));
    return {};
  }
  narrowing_ = with_update(std::move(*narrowing_), std::move(settings->network));
  return derive_policy();
}

Result<> Sandbox::follow_update(const Sigv4Settings& sigv4) {
  if (!inherits_) return derive_policy();
  if (vault_) vault_->set_sigv4(sigv4);
  return {};
}

Result<> Sandbox::follow(const Configuration& configuration) {
  auto operators = workload_of(user_, configuration);
  if (!operators) return failure_of(operators);
  if (&(*operators)->account() != &operators_->account()) {
    return fail("a change has moved its user to another workload");
  }
  operators_ = std::move(*operators);
  if (auto allowed = vault_ ? allow_secrets() : Result<>(); !allowed) return allowed;
  std::vector<std::string> warnings;
  return derive_workload(warnings);
}

}  // namespace srt
