#pragma once

#include <string>
#include <vector>

#include "policy/credentials/secrets.hpp"
#include "policy/network_policy.hpp"
#include "policy/settings/settings.hpp"

// A launcher's settings or a token's under an operator's policy, which they can narrow and nothing else.
namespace srt {

// Fails, naming the key, if they would choose a route or have the proxy read something.
[[nodiscard]] Result<> check_untrusted(const Settings& launchers);

// These fail, naming the limit, if using them would take too much of the time or memory that others share.
[[nodiscard]] Result<> check_cost(const NetworkSettings& launchers);
[[nodiscard]] Result<> check_cost(const Secrets& launchers);

// What the `network` claim of a token asks for. With no list that allows, it only takes away what it denies.
[[nodiscard]] Result<NetworkSettings> narrowing_in(const json::Value& claim);

// `warnings` gains what they ask for in vain.
[[nodiscard]] Result<std::shared_ptr<const NetworkPolicy>> narrowed(std::shared_ptr<const NetworkPolicy> ceiling,
                                                                    NetworkSettings own,
                                                                    std::vector<std::string>& warnings);

}  // namespace srt
