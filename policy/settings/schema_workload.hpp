#pragma once

#include "policy/settings/schema.hpp"

// The part of the schema that reads workloads and templates.
namespace srt::schema {

inline constexpr auto name = string_that(is_name, "must be 1 to 64 ASCII letters, digits, -, _ and .");
inline constexpr auto enforcement = one_of<Enforcement>("enforce", "report");

template <int Lowest>
std::chrono::milliseconds duration(const Field& field) {
  constexpr int a_week = 7 * 24 * 3600 * 1000;
  return std::chrono::milliseconds(integer_between(field, Lowest, a_week));
}

WorkloadSettings workload(const Field& field);
WorkloadSettings workload_template(const Field& field);
void describe_workload_limits(Members& keys, WorkloadLimitSettings& limits);

// The rules that span a workload or a template, and the rest of the settings. `prefix` goes before each key.
void check_workload(const WorkloadSettings& workload, const Settings& settings, const std::string& prefix,
                    Findings& errors);
void refuse_external_ports(const NetworkSettings& network, const std::string& prefix, Findings& errors);

}  // namespace srt::schema
