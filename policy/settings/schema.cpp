#include "policy/settings/schema.hpp"

#include "policy/settings/protected_names.hpp"
#include "policy/settings/restrictions.hpp"

namespace srt::schema {
namespace {

enum class Default : std::uint8_t { deny, allow };
constexpr auto deny_or_allow = one_of<Default>("deny", "allow");

void describe_literal_entry(Members& keys, PathEntry& entry) {
  keys.close();
  keys.required("path", entry.text, path);
  keys.required("literal", entry.literal, [](const Field& field) {
    const auto* literal = field.value().get<bool>();
    if (literal == nullptr || !*literal) field.error("must be true; write a pattern as a plain string");
    return true;
  });
}

constexpr auto path_entries(std::string (*plain)(const Field&)) {
  return list_of(string_or_object([=](const Field& field) { return PathEntry{plain(field)}; },
                                  object<PathEntry>(describe_literal_entry)));
}

std::string scratch_path(const Field& field) {
  std::string path = user_path(field);
  if (path.find_first_of("*?[") != std::string::npos)
    field.error("cannot be a pattern; for a name that has * ? or [ in it, write a literal entry");
  return path;
}

std::int64_t size_of_scratch(const Field& field) {
  constexpr std::int64_t least = 1 << 20;
  constexpr std::int64_t most = std::int64_t{1} << 50;
  const std::int64_t size = field.value().integer().value_or(0);
  if (size < least || size > most) field.error(fmt::format("must be a whole number from {} to {}", least, most));
  return size;
}

std::string protected_name(const Field& field) {
  std::string name = text(field);
  if (name.empty() || name == git_hooks_name || name == git_config_name) return name;
  if (std::ranges::count(protected_names, name, &ProtectedName::path) == 0) {
    std::string names;
    for (const ProtectedName& each : protected_names) names.append(each.path).append(", ");
    field.error(fmt::format("must be one of {}{} and {}", names, git_hooks_name, git_config_name));
  }
  return name;
}

void describe_filesystem(Members& keys, FilesystemSettings& filesystem) {
  keys.send_strays(home_of);
  keys.optional("denyRead", filesystem.deny_read, path_entries(user_path));
  keys.optional("allowRead", filesystem.allow_read, path_entries(granted_path));
  keys.optional("allowWrite", filesystem.allow_write, path_entries(granted_path));
  keys.optional("denyWrite", filesystem.deny_write, path_entries(user_path));
  keys.optional("scratch", filesystem.scratch, path_entries(scratch_path));
  keys.optional("scratchBytes", filesystem.scratch_bytes, size_of_scratch);
  keys.optional("create", filesystem.create, list_of(user_path));
  keys.optional("unprotect", filesystem.unprotect, list_of(protected_name));
  keys.optional("broker", filesystem.broker, boolean);
  keys.optional("allowGitConfig", filesystem.allow_git_config, boolean);
  keys.optional("disabled", filesystem.disabled, boolean);

  Default access = Default::deny;
  keys.optional("default", access, deny_or_allow);
  const bool explicitly_enabled = keys.has("disabled") && !filesystem.disabled;
  filesystem.default_allow = access == Default::allow && !explicitly_enabled;
}

struct GitSettings {
  std::vector<std::string> safe_directories;
  bool allows_commits = false;
};

void describe_git(Members& keys, GitSettings& git) {
  keys.optional("safeDirectories", git.safe_directories, list_of(c_string));
  keys.optional("allowCommits", git.allows_commits, boolean);
}

bool is_variable_pattern(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return is_alnum(c) || c == '_' || c == '*'; });
}

std::string variable_value(const Field& field) {
  const std::string_view name = field.key();
  if (!is_variable_pattern(name) || name.contains('*')) field.error("is not the name of a variable");
  return c_string(field);
}

void describe_environment(Members& keys, EnvironmentSettings& environment) {
  const auto patterns =
      list_of(string_that(is_variable_pattern, "must be a variable's name, in which * stands for any text"));
  keys.close();
  keys.optional("allow", environment.allow, patterns);
  keys.optional("deny", environment.deny, patterns);
  keys.optional("set", environment.set, map_of<decltype(environment.set)>(variable_value));
}

// Its keys are the user's own, so a deny list that is indented too far would pass for one.
std::vector<std::string> ignored_texts(const Field& field) {
  if (const auto remedy = misplaced_deny_list(field.key())) field.error(*remedy);
  return list_of(string)(field);
}

void describe_top_level(Members& keys, Settings& settings, Program program) {
  keys.send_strays(home_of);
  if (program == Program::launcher || !(keys.has("workloads") || keys.has("templates"))) keys.require("network", "{}");
  if (program == Program::launcher) keys.require("filesystem", "{}");

  keys.optional("network", settings.network,
                object<NetworkSettings>([=](Members& inner, auto& out) { describe_network(inner, out, program); }));
  keys.optional("filesystem", settings.filesystem, object<FilesystemSettings>(describe_filesystem));
  keys.optional("credentials", settings.credentials, object<CredentialSettings>(describe_credentials));
  if (program == Program::launcher && !settings.credentials.inject.empty()) {
    keys.error("credentials.inject", "is for srt-proxy; under srt-launch, mask a file or a variable instead");
  }
  if (program == Program::launcher && !settings.network.origin_certificates.empty()) {
    keys.error("network.originCertificates", "is for srt-proxy, since the command could read the key");
  }
  GitSettings git;
  keys.optional("git", git, object<GitSettings>(describe_git));
  settings.git_safe_directories = std::move(git.safe_directories);
  settings.git_allows_commits = git.allows_commits;
  keys.optional("environment", settings.environment, object<EnvironmentSettings>(describe_environment));
  keys.ignored("extends", [](const Field& field) {
    field.error("is followed only in a file that srt-launch or srt-proxy reads");
  });
  keys.optional("ignoreViolations", settings.ignore_violations,
                map_of<decltype(Settings::ignore_violations)>(ignored_texts));
  keys.optional("mandatoryDenySearchDepth", settings.mandatory_deny_search_depth, integer<1, 10>);
  keys.optional("enableWeakerNestedSandbox", settings.enable_weaker_nested_sandbox, boolean);
  keys.optional("allowNestedUserNamespaces", settings.allow_nested_user_namespaces, boolean);
  keys.ignored("default", [](const Field& field) {
    if (deny_or_allow(field) == Default::allow) field.error("may be \"allow\" on macOS only; see filesystem.default");
  });
  describe_appliance(keys, settings, program);
  describe_keys_without_effect(keys);
}

// What a describer asks of an empty object is the keys that it knows.
template <class T, class... Rest>
bool knows(void (*describe)(Members&, T&, Rest...), std::string_view key) {
  const json::Value empty = json::Object{};
  Report unread("");
  const Field field(empty, unread);
  Members keys(field);
  T out;
  describe(keys, out, Rest()...);
  return keys.knows(key);
}

}  // namespace

std::string home_of(std::string_view key) {
  key.remove_prefix(key.rfind('.') + 1);  // Messages name keys with dots, so people write them so.
  std::string homes;
  const auto add = [&](std::string_view home) { homes.append(homes.empty() ? "" : " or ").append(home); };
  if (knows(describe_top_level, key)) add("at the top level");
  if (knows(describe_filesystem, key)) add("inside filesystem");
  if (knows(describe_network, key)) add("inside network");
  return homes;
}

Settings read_keys(const json::Value& document, Program program, Report& report) {
  const auto reader = object<Settings>([=](Members& keys, Settings& out) { describe_top_level(keys, out, program); });
  Settings settings = reader(Field(document, report));
  if (const json::Value* network = program == Program::proxy ? document.find("network") : nullptr)
    settings.network_text = json::to_text(*network);
  return settings;
}

Settings read_document(const json::Value& document, Program program, Tls tls, Report& report) {
  Settings settings = read_keys(document, program, report);
  check_across_keys(settings, tls, report);
  check_appliance(settings, report.errors);
  return settings;
}

}  // namespace srt::schema
