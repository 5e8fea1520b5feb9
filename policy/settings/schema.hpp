#pragma once

#include "policy/settings/load.hpp"
#include "policy/settings/reader.hpp"

namespace srt::schema {

// Validates every key and every rule across keys.
// The result means nothing if `report` has gained an error.
[[nodiscard]] Settings read_document(const json::Value& document, Program program, Tls tls, Report& report);

// The parts of read_document().
[[nodiscard]] Settings read_keys(const json::Value& document, Program program, Report& report);
void describe_network(Members& keys, NetworkSettings& network, Program program);
void describe_credentials(Members& keys, CredentialSettings& credentials);
void describe_credentials_with_values(Members& keys, CredentialSettings& credentials);
void describe_appliance(Members& keys, Settings& settings, Program program);
void check_appliance(const Settings& settings, Findings& errors);
void describe_keys_without_effect(Members& keys);
void check_across_keys(const Settings& settings, Tls tls, Report& report);

[[nodiscard]] inline bool has_secrets(const NetworkSettings& network, const CredentialSettings& credentials) {
  return has_entries(credentials) || !credentials.inject.empty() || !network.origin_certificates.empty();
}
void check_injection(const WorkloadSettings& workload, Tls tls, const std::string& prefix, Findings& errors);

// The same for one workload from the admin API. `surroundings` has the top level, the listeners and the templates.
[[nodiscard]] WorkloadSettings read_added_workload(const json::Value& document, const Settings& surroundings,
                                                   Report& report);

// Which of the main objects has such a key, in words; empty if none.
std::string home_of(std::string_view key);

// An entry of a list that takes no ports. Its `text` is empty if it was invalid.
HostPattern host(const Field& field);
HostPattern host_with_port(const Field& field);
IpRange address_range(const Field& field);

}  // namespace srt::schema
