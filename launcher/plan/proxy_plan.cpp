#include "launcher/plan/proxy_plan.hpp"

#include <algorithm>
#include <array>

#include "launcher/plan/entries.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/mitm_socket.hpp"
#include "launcher/plan/parent_proxies.hpp"
#include "policy/narrowing.hpp"
#include "policy/trust_files.hpp"

namespace srt::launcher {
namespace {

// Where the links in the directory of roots lead.
constexpr std::array root_directories{"/usr/share/ca-certificates", "/usr/local/share/ca-certificates",
                                      "/etc/ca-certificates", "/etc/pki/ca-trust", "/var/lib/ca-certificates"};

// A shared proxy would refuse these settings too, but only after it had seen them.
Result<> check_routes(const Settings& settings, const Caller& caller) {
  if (!caller.shared_proxy) return check_parents(settings.network.parent_proxy, caller.environment);
  return caller.shared_proxy->lends_policy ? Result<>() : check_untrusted(settings);
}

// Collects paths in absolute form, and remembers the first that has none.
struct PathReader {
  const Caller& caller;
  const Files& files;
  Result<> outcome;

  std::string operator()(std::string_view text) {
    auto readings = read_entry({.text = std::string(text), .literal = true}, Effect::deny, caller, files);
    if (readings) return std::move(*readings->path);
    if (outcome) outcome = failure_of(readings);
    return "/";
  }
};

bool steers_openssl(std::string_view variable) {
  return variable.starts_with("OPENSSL_") || variable.starts_with("SSL_CERT_");
}

// Those that name the parent proxy are the proxy's own to use, and without them it would go round the parent.
Environment without_credentials(Environment environment, const CredentialSettings& credentials) {
  for (const CredentialEntry& variable : credentials.env_vars) {
    if (!names_parent(variable.name)) unset_variable(environment, variable.name);
  }
  return environment;
}

// The roots of a directory are often links that lead out of it, so each is listed as a file of its own.
void add_trusted_path(ProxyPlan& proxy, const std::string& path, const Resolved& resolved, const Files& files) {
  const bool is_directory = resolved.exists() && resolved.kind == Kind::directory;
  if (std::ranges::count(proxy.trusted_files, path) > 0) return;
  proxy.trusted_files.push_back(path);
  if (!is_directory || resolved.path == resolve(files, trust_files::hashed_directory).path) return;
  for (const DirectoryEntry& entry : files.list(resolved.path).value_or(std::vector<DirectoryEntry>())) {
    if (trust_files::is_hashed_name(entry.name)) proxy.trusted_files.push_back(join(resolved.path, entry.name));
  }
}

// Returns the variable's value for the proxy.
std::string add_trust_variable(ProxyPlan& proxy, const trust_files::Variable& variable, PathReader& absolute,
                               std::vector<std::string>& warnings) {
  const std::string_view value = find_variable(absolute.caller.environment, variable.name).value_or("");
  std::string usable;
  for (const std::string_view spelt : variable.paths_in(value)) {
    const std::string path = absolute(spelt);
    if (variable.is_list && path.contains(':')) {
      warnings.push_back(fmt::format("{} is ignored: {} has a colon in it", variable.name, path));
      continue;
    }
    const Resolved resolved = resolve(absolute.files, path);
    add_trusted_path(proxy, path, resolved, absolute.files);
    if (resolved.kind == Kind::absent) {
      warnings.push_back(fmt::format("{} is ignored: there is no {}", variable.name, path));
    } else {
      usable.append(usable.empty() ? "" : ":").append(path);
    }
  }
  return usable;
}

void add_trust_variables(ProxyPlan& proxy, PathReader& absolute, std::vector<std::string>& warnings) {
  if (!proxy.speaks_tls) std::erase_if(proxy.environment, steers_openssl);  // So they need not hurry its start.
  for (const trust_files::Variable& variable : trust_files::variables) {
    unset_variable(proxy.environment, variable.name);
    const std::string value = proxy.speaks_tls ? add_trust_variable(proxy, variable, absolute, warnings) : "";
    if (!value.empty()) set_variable(proxy.environment, variable.name, value);
  }
}

// Whether a proxy that started after the command could load something of the command's making.
bool command_could_influence_proxy(const ProxyPlan& proxy, const FilePlan& plan) {
  constexpr std::array variables{"LD_", "GLIBC_TUNABLES=", "GCONV_PATH=", "LOCPATH="};
  constexpr std::array system_trees{"/etc", "/lib", "/lib64", "/usr", "/opt", "/nix"};
  const auto steers_loading = [&](const std::string& variable) {
    return std::ranges::any_of(variables, [&](const char* prefix) { return variable.starts_with(prefix); });
  };
  const auto exposes_proxy = [&](const auto& entry) {
    const std::string& path = entry.first;
    const bool grants = has_any(entry.second.here, Purpose::allow_write) && plan.rules.access(path) == Access::writable;
    if (!grants && !has_any(entry.second.here, Purpose::late_grant)) return false;
    // Libraries that come with the program are found from the directory above its own.
    return overlap(path, parent_of(parent_of(proxy.program))) ||
           std::ranges::any_of(system_trees, [&](const char* tree) { return overlap(path, tree); });
  };
  return std::ranges::any_of(proxy.environment, steers_loading) ||
         std::ranges::any_of(plan.rules.entries(), exposes_proxy);
}

bool must_start_first(const ProxyPlan& own, const FilePlan& files) {
  return own.termination || !own.secrets.entries.empty() ||
         (!own.program.empty() && (own.speaks_tls || command_could_influence_proxy(own, files)));
}

}  // namespace

std::array<std::string, 2> proxy_candidates(std::string_view launcher_program) {
  const std::string_view directory = parent_of(launcher_program);
  return {join(directory, "srt-proxy"), join(parent_of(directory), "proxy/srt-proxy")};
}

Result<ProxyPlan> plan_proxy(const Settings& settings, const Caller& caller, const Files& files,
                             std::vector<std::string>& warnings) {
  const NetworkSettings& network = settings.network;
  const ParentProxySettings& parents = network.parent_proxy;
  if (auto checked = check_routes(settings, caller); !checked) return failure_of(checked);
  const bool is_terminated = network.tls_terminate || tls_under(caller.shared_proxy) == Tls::terminated;
  ProxyPlan proxy{.shared = caller.shared_proxy,
                  .program = caller.proxy_program,
                  .environment = without_credentials(caller.environment, settings.credentials),
                  .speaks_tls = is_terminated || has_https_parent(parents, caller.environment)};
  if (proxy.shared) std::erase_if(proxy.environment, names_parent);

  PathReader absolute{caller, files};
  add_trust_variables(proxy, absolute, warnings);
  if (network.mitm_proxy) proxy.mitm_socket = {absolute(network.mitm_proxy->socket_path)};
  if (is_terminated) proxy.termination.emplace();
  if (const auto& tls = network.tls_terminate) {
    Termination& termination = *proxy.termination;
    if (tls->ca_cert_path) termination.ca_certificate = absolute(*tls->ca_cert_path);
    if (tls->ca_key_path) termination.ca_key = absolute(*tls->ca_key_path);
    for (const std::string& path : tls->extra_ca_cert_paths) termination.extra_roots.push_back(absolute(path));
    if (!termination.ca_key.empty()) proxy.secret_files.push_back(termination.ca_key);
  }
  if (!absolute.outcome) return failure_of(absolute.outcome);

  std::ranges::copy(caller.login_files, std::back_inserter(proxy.secret_files));
  return proxy;
}

void guard_proxy_files(const ProxyPlan& proxy, const Files& files, RuleResolver& rules) {
  for (const std::string& path : proxy.secret_files) {
    if (!is_in_dev_or_proc(resolve(files, path).path)) rules.conceal({path, "a secret of the proxy"});
  }
  if (proxy.shared) rules.deny_write({proxy.shared->socket, "--proxy-socket"});
  if (proxy.mitm_socket) {
    const Rule socket{proxy.mitm_socket->path, "mitmProxy.socketPath"};
    // We cannot pin it for a shared proxy, which dials whatever has that name.
    rules.deny_write(socket, proxy.shared ? IfAbsent::stand_in_for_file : IfAbsent::nothing);
  }
  if (proxy.termination && !proxy.termination->ca_certificate.empty()) {
    rules.deny_write({proxy.termination->ca_certificate, "tlsTerminate.caCertPath"}, IfAbsent::nothing);
  }
  if (!proxy.speaks_tls) return;
  const std::string roots = "roots that the proxy trusts";
  for (const std::string& path : proxy.trusted_files) rules.deny_write({path, roots});
  rules.deny_write({trust_files::hashed_directory, roots}, IfAbsent::nothing);
  for (const char* path : trust_files::bundles) rules.deny_write({path, roots}, IfAbsent::nothing);
  for (const char* path : root_directories) rules.deny_write({path, roots}, IfAbsent::nothing);
}

void fit_proxy_to_files(Plan& plan, const Settings& settings, const Files& files) {
  ProxyPlan& proxy = plan.proxy;
  proxy.starts_at_once = proxy.shared ? proxy.shared->is_greeted : must_start_first(proxy, plan.files);
  if (proxy.shared && proxy.shared->lends_policy && !proxy.shared->terminates_tls && !proxy.secrets.entries.empty() &&
      !settings.credentials.allow_plaintext_inject) {
    plan.warnings.emplace_back("masked credentials will not be sent: the shared proxy does not terminate TLS");
  }
  if (proxy.mitm_socket && !proxy.shared) place_mitm_socket(plan, settings.filesystem, files);
}

}  // namespace srt::launcher
