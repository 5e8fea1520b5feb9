#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/decision.hpp"
#include "policy/settings/settings.hpp"

namespace srt {

inline constexpr std::string_view default_workload = "default";

// Where a listener with this address listens, if that can be told without a lookup.
[[nodiscard]] std::optional<Endpoint> listening_endpoint(std::string_view address);

// Null if it names none, or one that is not there.
[[nodiscard]] const WorkloadSettings* template_of(const WorkloadSettings& workload, const Settings& settings);
[[nodiscard]] Enforcement mode_of(const WorkloadSettings& workload, const Settings& settings);

// The inherited host lists may be long, and a caller that shares them compiled needs no copy.
enum class HostListsOf : std::uint8_t { own, all };

// A workload with what it takes from its template and from the top level filled in. Its `mode` is set.
[[nodiscard]] WorkloadSettings with_inheritance(WorkloadSettings workload, const Settings& top,
                                                HostListsOf lists = HostListsOf::all);

// Settings with neither workloads nor templates have this one, which matches every client.
[[nodiscard]] WorkloadSettings sole_workload(const Settings& settings);

// That part of what a workload takes from its template.
void add_limits_and_labels(WorkloadSettings& own, const WorkloadSettings& base);

// `own` with those of `base` that it does not give.
[[nodiscard]] WorkloadLimitSettings with_defaults(WorkloadLimitSettings own, const WorkloadLimitSettings& base);

}  // namespace srt
