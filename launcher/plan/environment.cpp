#include "launcher/plan/environment.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "launcher/plan/plan.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr std::string_view java_password_property = ".proxyPassword=";

constexpr std::array trust_bundle_variables{"NODE_EXTRA_CA_CERTS",
                                            "SSL_CERT_FILE",
                                            "CURL_CA_BUNDLE",
                                            "REQUESTS_CA_BUNDLE",
                                            "PIP_CERT",
                                            "GIT_SSL_CAINFO",
                                            "AWS_CA_BUNDLE",
                                            "CARGO_HTTP_CAINFO",
                                            "DENO_CERT",
                                            "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
                                            "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
                                            "NIX_SSL_CERT_FILE"};

bool is_named(std::string_view variable, std::string_view name) {
  return variable.starts_with(name) && variable.substr(name.size()).starts_with('=');
}

void set_in_both_cases(Environment& environment, std::string_view name, std::string_view value) {
  set_variable(environment, name, value);
  set_variable(environment, lowered(name), value);
}

void point_at_proxy(Environment& environment) {
  const std::string http = fmt::format("http://localhost:{}", http_port);
  for (const char* name : {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "GRPC_PROXY"}) {
    set_in_both_cases(environment, name, http);
  }
  set_variable(environment, "DOCKER_HTTP_PROXY", http);
  set_variable(environment, "DOCKER_HTTPS_PROXY", http);
  set_in_both_cases(environment, "FTP_PROXY", fmt::format("socks5h://localhost:{}", socks_port));
  set_variable(environment, "RSYNC_PROXY", fmt::format("localhost:{}", socks_port));
  set_in_both_cases(environment, "NO_PROXY",
                    "localhost,127.0.0.1,::1,169.254.0.0/16,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16");
  set_variable(environment, "CLOUDSDK_PROXY_TYPE", "http");
  set_variable(environment, "CLOUDSDK_PROXY_ADDRESS", "localhost");
  set_variable(environment, "CLOUDSDK_PROXY_PORT", std::to_string(http_port));
}

// Programs have many names of their own for a proxy, such as npm_config_https_proxy and CLOUDSDK_PROXY_PASSWORD.
bool holds_proxy_login(std::string_view variable, std::span<const std::string> known_logins) {
  const std::string name = lowered(take_until(variable, '='));
  if (name.contains("proxy_pass") || (name.ends_with("_proxy") && variable.contains('@'))) return true;
  return std::ranges::any_of(known_logins, [&](const std::string& login) { return variable.contains(login); });
}

// Removes the next option as a JVM reads it, with the blank after it.
std::string_view take_java_option(std::string_view& options) {
  std::size_t size = 0;
  for (char quote = 0; size < options.size();) {
    const char c = options[size++];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) break;
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    }
  }
  const std::string_view option = options.substr(0, size);
  options.remove_prefix(size);
  return option;
}

void drop_java_proxy_passwords(std::string& variable) {
  if (!variable.contains(java_password_property)) return;
  std::string_view options = variable;
  std::string kept = fmt::format("{}=", take_until(options, '='));
  while (!options.empty()) {
    if (const auto option = take_java_option(options); !option.contains(java_password_property)) kept += option;
  }
  variable = std::move(kept);
}

// The last setting of a property wins, and the command line comes after this variable. The store's type and password
// are left unset, since they would apply to a store of the user's too.
void configure_java(Environment& environment, bool has_trust_bundle) {
  std::string options = fmt::format(
      "-Dhttp.proxyHost=localhost -Dhttp.proxyPort={0} -Dhttps.proxyHost=localhost -Dhttps.proxyPort={0} "
      "-Dhttp.nonProxyHosts=localhost|127.*|[::1]",
      http_port);
  if (has_trust_bundle) options += fmt::format(" -Djavax.net.ssl.trustStore={}", java_trust_store_path);
  const std::string_view inherited = find_variable(environment, "JAVA_TOOL_OPTIONS").value_or("");
  if (!inherited.empty()) options.append(" ").append(inherited);
  set_variable(environment, "JAVA_TOOL_OPTIONS", options);
}

Result<std::vector<std::string>> safe_directory_values(std::span<const std::string> directories) {
  std::vector<std::string> values;
  std::set<std::string_view> seen;
  for (std::string_view directory : directories) {
    while (directory.size() > 1 && directory.ends_with('/')) directory.remove_suffix(1);
    if (directory.empty() || !seen.insert(directory).second) continue;
    if (directory.contains('\0')) return fail("git.safeDirectories holds a NUL character");
    if (seen.size() > max_safe_directories) {
      return fail("git.safeDirectories: more than {} directories", max_safe_directories);
    }
    values.emplace_back(directory);
    values.push_back(join(directory, "*"));
  }
  return values;
}

// Git ignores those from its count on.
bool is_unused_git_setting(std::string_view variable, std::uint64_t count) {
  const std::string_view name = take_until(variable, '=');
  if (!name.starts_with("GIT_CONFIG_KEY_") && !name.starts_with("GIT_CONFIG_VALUE_")) return false;
  return parse_unsigned(name.substr(name.rfind('_') + 1)) >= count;
}

Result<> add_safe_directories(Environment& environment, std::span<const std::string> directories) {
  auto values = safe_directory_values(directories);
  if (!values) return failure_of(values);
  const std::string_view inherited = find_variable(environment, "GIT_CONFIG_COUNT").value_or("");
  if (values->empty() || inherited == "0") return {};
  auto count = parse_unsigned(inherited).value_or(0);
  std::erase_if(environment, [&](const std::string& variable) { return is_unused_git_setting(variable, count); });
  for (const std::string& value : *values) {
    environment.push_back(fmt::format("GIT_CONFIG_KEY_{}=safe.directory", count));
    environment.push_back(fmt::format("GIT_CONFIG_VALUE_{}={}", count, value));
    ++count;
  }
  set_variable(environment, "GIT_CONFIG_COUNT", std::to_string(count));
  return {};
}

}  // namespace

std::optional<std::string_view> find_variable(const Environment& environment, std::string_view name) {
  for (const std::string_view variable : environment) {
    if (is_named(variable, name)) return variable.substr(name.size() + 1);
  }
  return std::nullopt;
}

void set_variable(Environment& environment, std::string_view name, std::string_view value) {
  unset_variable(environment, name);
  environment.push_back(fmt::format("{}={}", name, value));
}

void unset_variable(Environment& environment, std::string_view name) {
  std::erase_if(environment, [&](const std::string& variable) { return is_named(variable, name); });
}

void filter_variables(Environment& environment, const Settings& settings) {
  constexpr std::array basic{"PATH", "HOME",      "USER", "LOGNAME", "SHELL", "PWD",
                             "TERM", "COLORTERM", "LANG", "LC_*",    "TZ"};
  const auto& allow = settings.environment.allow;
  const auto& deny = settings.environment.deny;
  if (!allow && deny.empty()) return;
  std::erase_if(environment, [&](const std::string& variable) {
    const std::string name = variable.substr(0, variable.find('='));
    const auto is_masked = [&](const CredentialEntry& entry) {
      return entry.name == name && entry.mode == CredentialEntry::Mode::mask &&
             entry.on_extract_no_match != CredentialEntry::OnNoMatch::warn;
    };
    const auto denies = [&](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
    };
    const auto allows = [&](const std::string& pattern) { return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0; };
    if (std::ranges::any_of(settings.credentials.env_vars, is_masked)) return false;
    return std::ranges::any_of(deny, denies) ||
           (allow && std::ranges::none_of(*allow, allows) && std::ranges::none_of(basic, allows));
  });
}

Result<> set_variables(Environment& environment, const EnvironmentSettings& settings, std::string_view home) {
  for (const auto& [name, value] : settings.set) {
    const bool is_in_home = value.starts_with("~/");
    if (is_in_home && home.empty()) return fail("environment.set.{}: HOME is not an absolute path", name);
    set_variable(environment, name, is_in_home ? join(home, value.substr(2)) : value);
  }
  return {};
}

bool has_proxy_login(const Environment& environment) {
  return std::ranges::any_of(environment, [](const std::string& variable) {
    return holds_proxy_login(variable, {}) || variable.contains(java_password_property);
  });
}

Result<Environment> command_environment(Environment inherited, const EnvironmentChanges& changes) {
  std::ranges::for_each(inherited, drop_java_proxy_passwords);
  std::erase_if(inherited, [&](const std::string& each) { return holds_proxy_login(each, changes.parent_logins); });
  set_variable(inherited, "SANDBOX_RUNTIME", "1");
  // A bash at the top level takes a socket on its input, as Node.js gives, for a remote login, and runs ~/.bashrc.
  if (parse_unsigned(find_variable(inherited, "SHLVL").value_or("")).value_or(0) == 0)
    set_variable(inherited, "SHLVL", "1");
  if (changes.temporary_directory) set_variable(inherited, "TMPDIR", *changes.temporary_directory);
  point_at_proxy(inherited);
  configure_java(inherited, changes.has_trust_bundle);
  if (changes.has_trust_bundle) {
    for (const char* name : trust_bundle_variables) set_variable(inherited, name, trust_bundle_path);
  }
  if (auto added = add_safe_directories(inherited, changes.git_safe_directories); !added) return failure_of(added);
  return inherited;
}

}  // namespace srt::launcher
