#include "policy/settings/schema_workload.hpp"

#include "base/format.hpp"
#include "policy/workloads.hpp"

namespace srt::schema {
namespace {

constexpr int a_billion = 1'000'000'000;
constexpr int a_year = 366 * 24 * 3600;
constexpr std::size_t max_labels = 64;
constexpr std::size_t max_claims = 32;

bool is_password_hash(std::string_view text) {
  return text.starts_with("sha256:") && text.size() == 7 + 64 && std::ranges::all_of(text.substr(7), is_hex_digit);
}

bool is_user(std::string_view text) { return !text.empty() && text.size() <= 255 && !text.contains(':'); }

std::uint32_t user_id(const Field& field) {
  const std::int64_t id = field.value().integer().value_or(-1);
  if (id < 0 || id >= UINT32_MAX) field.error("must be a user's number, such as 1000");
  return static_cast<std::uint32_t>(id);
}

std::uint64_t byte_count(const Field& field) {
  const std::int64_t count = field.value().integer().value_or(0);
  if (count < 1 || count > 1'000'000'000'000'000) field.error("must be a whole number of bytes, from 1 to 10^15");
  return count;
}

std::string claim_value(const Field& field) {
  const json::Value& value = field.value();
  if (value.get<bool>() != nullptr || value.integer()) return json::to_text(value);
  const std::string wanted = text(field);
  if (wanted.find('*') < wanted.size() - 1) field.error("may hold * only as its last character");
  return wanted;
}

void add_claims(const Field& field, const std::vector<std::string>& path, std::vector<ClaimCondition>& conditions) {
  const auto* members = field.value().get<json::Object>();
  if (members == nullptr) {
    const bool is_list = field.value().get<json::Array>() != nullptr;
    conditions.push_back({path, is_list ? non_empty_list_of(claim_value)(field) : std::vector{claim_value(field)}});
    return;
  }
  if (members->empty() && !path.empty()) field.error("may not be an empty object");
  for (const auto& [key, value] : *members) {
    std::vector<std::string> inner = path;
    inner.push_back(key);
    add_claims(Field(field, key, value), inner, conditions);
  }
}

std::vector<ClaimCondition> claim_conditions(const Field& field) {
  std::vector<ClaimCondition> conditions;
  if (field.as<json::Object>("an object") != nullptr) add_claims(field, {}, conditions);
  if (conditions.size() > max_claims) field.error(fmt::format("may have at most {} conditions", max_claims));
  std::ranges::sort(conditions, {}, &ClaimCondition::path);
  return conditions;
}

void describe_token(Members& keys, TokenSettings& token) {
  keys.close();
  keys.required("jwksPath", token.jwks_path, path);
  keys.required("issuer", token.issuer, text);
  keys.required("audience", token.audience, text);
  keys.optional("claims", token.claims, claim_conditions);
}

void describe_match(Members& keys, MatchSettings& match) {
  keys.close();
  keys.optional("listeners", match.listeners, non_empty_list_of(name));
  keys.optional("sources", match.sources, non_empty_list_of(address_range));
  keys.optional("clientNames", match.client_names, non_empty_list_of(text));
  keys.optional("userIds", match.user_ids, non_empty_list_of(user_id));
  keys.optional("user", match.user, string_that(is_user, "must be 1 to 255 bytes with no colon"));
  keys.optional("passwordHash", match.password_hash,
                string_that(is_password_hash, "must be sha256: and 64 hexadecimal digits; see srt-proxy password"));
  keys.optional("token", match.token, [](const Field& field) {
    return std::make_shared<TokenSettings>(object<TokenSettings>(describe_token)(field));
  });
  if (match.password_hash) match.password_hash = lowered(*match.password_hash);
  if (keys.has("user")) keys.require("passwordHash");
  if (match.token && match.password_hash) keys.error("token", "cannot be used with passwordHash");
}

void describe_decider(Members& keys, DeciderSettings& decider) {
  keys.close();
  keys.optional("command", decider.command, path);
  keys.optional("socketPath", decider.socket_path, path);
  keys.optional("allowUpgrades", decider.allow_upgrades, boolean);
  keys.optional("plaintextHeaderSet", decider.plaintext_header_set, boolean);
  if (keys.has("command") == keys.has("socketPath"))
    keys.error("command", "is needed, or else socketPath, and not both");
}

std::string label_value(const Field& field) {
  std::string value = string(field);
  if (field.key().empty() || field.key().size() > 256 || value.size() > 256)
    field.error("a label's name has 1 to 256 bytes, and its value at most 256");
  return value;
}

void describe_policy(Members& keys, WorkloadSettings& workload, decltype(describe_credentials)& secrets) {
  keys.close();
  keys.optional("network", workload.network, [&](const Field& field) {
    workload.network_text = json::to_text(field.value());
    return object<NetworkSettings>(
        [](Members& inner, NetworkSettings& out) { describe_network(inner, out, Program::proxy); })(field);
  });
  keys.optional("credentials", workload.credentials, object<CredentialSettings>(&secrets));
  keys.optional("limits", workload.limits, object<WorkloadLimitSettings>(describe_workload_limits));
  keys.optional("mode", workload.mode, enforcement);
  keys.optional("decider", workload.decider, object<DeciderSettings>(describe_decider));
  keys.optional("labels", workload.labels, map_of<decltype(workload.labels)>(label_value));
  if (workload.labels.size() > max_labels) keys.error("labels", fmt::format("may have at most {} entries", max_labels));
}

void describe_template(Members& keys, WorkloadSettings& workload) {
  keys.required("name", workload.name, name);
  describe_policy(keys, workload, describe_credentials);
}

void describe_membership(Members& keys, WorkloadSettings& workload) {
  keys.required("match", workload.match, object<MatchSettings>(describe_match));
  keys.optional("template", workload.template_name, name);
}

void describe_added_workload(Members& keys, WorkloadSettings& workload) {
  keys.optional("name", workload.name, name);
  describe_membership(keys, workload);
  describe_policy(keys, workload, describe_credentials_with_values);
  keys.optional("ttlSeconds", workload.time_to_live,
                [](const Field& field) { return std::chrono::seconds(integer<1, a_year>(field)); });
  // So that an answer can be sent back.
  keys.ignored("expiresAt", string);
  keys.ignored("warnings", list_of(string));
  if (workload.decider && !workload.decider->command.empty()) {
    keys.error("decider.command", "cannot come from the admin API; name it in a template, or give socketPath");
  }
}

void check_listeners(const MatchSettings& match, const Settings& settings, const std::string& prefix,
                     Findings& errors) {
  for (const std::string& wanted : match.listeners) {
    const auto found = std::ranges::find(settings.listeners, wanted, &ListenerSettings::name);
    if (!wanted.empty() && (found == settings.listeners.end() || found->administrators)) {
      errors.add(prefix + "match.listeners", "there is no listener " + wanted);
    }
  }
  const auto reads_certificates = [](const ListenerSettings& each) {
    return each.tls && each.tls->client_ca_path && !each.administrators;
  };
  if (!match.client_names.empty() && std::ranges::none_of(settings.listeners, reads_certificates)) {
    errors.add(prefix + "match.clientNames", "needs a listener with tls.clientCaPath");
  }
}

}  // namespace

WorkloadSettings workload_template(const Field& field) { return object<WorkloadSettings>(describe_template)(field); }

WorkloadSettings workload(const Field& field) {
  return object<WorkloadSettings>([](Members& keys, WorkloadSettings& out) {
    describe_template(keys, out);
    describe_membership(keys, out);
  })(field);
}

void describe_workload_limits(Members& keys, WorkloadLimitSettings& limits) {
  keys.close();
  keys.optional("connections", limits.connections, integer<1, a_billion>);
  keys.optional("newConnectionsPerSecond", limits.new_connections_per_second, integer<1, a_billion>);
  keys.optional("bufferedBytes", limits.buffered_bytes, integer<0, 2 * a_billion>);
  keys.optional("idleTimeoutMs", limits.idle_timeout, duration<100>);
  keys.optional("uploadBytes", limits.upload_bytes, byte_count);
  keys.optional("uploadPeriodMs", limits.upload_period, duration<100>);
  keys.optional("bytesPerSecond", limits.bytes_per_second, byte_count);
  keys.optional("requestBodyBytes", limits.request_body_bytes, byte_count);
}

void refuse_external_ports(const NetworkSettings& network, const std::string& prefix, Findings& errors) {
  constexpr std::string_view message = "cannot be used with workloads, since no policy applies to what it hands over";
  if (network.http_proxy_port) errors.add(prefix + "network.httpProxyPort", message);
  if (network.socks_proxy_port) errors.add(prefix + "network.socksProxyPort", message);
}

void check_workload(const WorkloadSettings& workload, const Settings& settings, const std::string& prefix,
                    Findings& errors) {
  refuse_external_ports(workload.network, prefix, errors);
  check_listeners(workload.match, settings, prefix, errors);
  const WorkloadSettings* base = template_of(workload, settings);
  if (base == nullptr && !workload.template_name.empty())
    errors.add(prefix + "template", "there is no template " + workload.template_name);

  const bool has_decider = workload.decider || (base != nullptr && base->decider);
  if (has_decider && mode_of(workload, settings) == Enforcement::report)
    errors.add(prefix + "mode", "report cannot be used with a decider");
  const bool changes_termination = workload.network.tls_terminate || workload.network.mitm_proxy;
  const bool inherits_secrets = base != nullptr && has_secrets(base->network, base->credentials);
  if (has_secrets(workload.network, workload.credentials) || (changes_termination && inherits_secrets)) {
    const bool has_masks = has_entries(workload.credentials);
    check_injection(with_inheritance(workload, settings, has_masks ? HostListsOf::all : HostListsOf::own),
                    Tls::as_settings_say, prefix, errors);
  }
}

WorkloadSettings read_added_workload(const json::Value& document, const Settings& surroundings, Report& report) {
  WorkloadSettings added = object<WorkloadSettings>(describe_added_workload)(Field(document, report));
  check_workload(added, surroundings, "", report.errors);
  return added;
}

}  // namespace srt::schema
