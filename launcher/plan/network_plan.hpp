#pragma once

#include "launcher/plan/plan.hpp"

namespace srt::launcher {

inline constexpr std::size_t max_local_ports = 256;
inline constexpr std::size_t max_published_ports = 64;

// All but the resolver's files. Fails if a port is wanted for two things.
[[nodiscard]] Result<NetworkPlan> plan_network(const NetworkSettings& settings, const Caller& caller);

// Leaves the command's resolvers no source of names but the proxy. The rest of the plan must be complete.
void point_resolvers_at_proxy(Plan& plan, const Caller& caller, const Files& files, const SecretSource& source);

// In the sandbox, localhost is the sandbox, and clients do not ask the proxy for it.
[[nodiscard]] std::vector<std::string> advise_on_local_ports(const NetworkSettings& settings);

}  // namespace srt::launcher
