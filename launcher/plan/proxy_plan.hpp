#pragma once

#include "launcher/plan/plan.hpp"
#include "launcher/rules/resolver.hpp"
#include "policy/settings/load.hpp"

// The proxy is not confined, so the command must have no say in what it loads, trusts or dials.
namespace srt::launcher {

// Where the proxy is sought, in order: as installed, and as built.
[[nodiscard]] std::array<std::string, 2> proxy_candidates(std::string_view launcher_program);

[[nodiscard]] inline Tls tls_under(const std::optional<SharedProxy>& shared) {
  return shared && shared->terminates_tls ? Tls::terminated : Tls::as_settings_say;
}

// All that does not depend on the file rules. Fails for a route that the proxy would refuse.
[[nodiscard]] Result<ProxyPlan> plan_proxy(const Settings& settings, const Caller& caller, const Files& files,
                                           std::vector<std::string>& warnings);

// Adds the rules that keep the proxy's secrets from the command, and its inputs as they are.
void guard_proxy_files(const ProxyPlan& proxy, const Files& files, RuleResolver& rules);

// Decides when the proxy starts and how it reaches the socket of mitmProxy, given what the command can write.
void fit_proxy_to_files(Plan& plan, const Settings& settings, const Files& files);

}  // namespace srt::launcher
