#pragma once

#include <string>
#include <vector>

#include "policy/settings/network.hpp"

// Each key of `network` has one row in a table, which says how it is inherited, updated and narrowed, and who may set
// it.
namespace srt {

// What a workload takes from its template, and then from the top level. The two host lists are left as they are.
void extend_network(NetworkSettings& own, const NetworkSettings& base);
void inherit_network(NetworkSettings& own, const NetworkSettings& top);

// The settings that follow from new ones while a command runs. A key that cannot be updated stays as it is.
[[nodiscard]] NetworkSettings with_update(NetworkSettings settings, NetworkSettings next);

// The keys that the proxy uses and an update leaves alone.
[[nodiscard]] std::vector<std::string_view> keys_fixed_at_start();

// An operator's policy, as it bears on a launcher's settings.
struct Ceiling {
  const NetworkSettings& settings;
  bool has_rules;
  std::vector<std::string>& warnings;  // Gains what the launcher asks for in vain.
};

// Adjusts the keys for which it is not enough that both policies must agree.
void narrow_network(NetworkSettings& own, const Ceiling& ceiling);

[[nodiscard]] bool token_may_set(std::string_view name);

// The first key that only an operator may set. Empty if there is none.
[[nodiscard]] std::string operators_key_in(const NetworkSettings& settings);

}  // namespace srt
