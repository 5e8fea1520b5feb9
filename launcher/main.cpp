#include <malloc.h>
#include <unistd.h>

#include "base/remedy.hpp"
#include "base/version.hpp"
#include "launcher/doctor/doctor.hpp"
#include "launcher/linux/caller.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/linux/host_secrets.hpp"
#include "launcher/linux/inherited.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/options.hpp"
#include "launcher/plan/credentials.hpp"
#include "launcher/plan/entries.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/parent_proxies.hpp"
#include "launcher/plan/precedence.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/proxy_settings.hpp"
#include "launcher/relay.hpp"
#include "launcher/rules/path.hpp"
#include "launcher/settings_files.hpp"
#include "launcher/show_plan.hpp"
#include "launcher/supervisor/forgetting.hpp"
#include "launcher/supervisor/supervisor.hpp"

namespace srt::launcher {
namespace {

// The link leads nowhere if there is to be a private proxy.
Result<ProxyLink> find_shared_proxy(const Options& options, Caller& caller) {
  if (!options.proxy_socket) return ProxyLink();
  caller.shared_proxy = {.socket = seen_from(caller.directory, *options.proxy_socket),
                         .lends_policy = options.proxy_policy};
  return ProxyLink::to_socket(caller.shared_proxy->socket);
}

// Notes what it says of itself.
Result<> greet_shared_proxy(ProxyLink& link, std::optional<SharedProxy>& proxy) {
  if (!proxy || proxy->is_greeted) return {};
  auto welcome = link.greet();
  if (!welcome) return failure_of(welcome);
  proxy->is_greeted = true;
  proxy->terminates_tls = welcome->terminates_tls;
  proxy->wants_writes = welcome->wants_writes;
  return {};
}

// Once we hold secrets, the proxy can no longer examine us. A CA and published ports must be there before the command.
bool needs_proxy_at_launch(const Settings& settings, const Options& options) {
  return has_entries(settings.credentials) || settings.network.tls_terminate || !options.published.empty();
}

void note_own_files(const Options& options, Caller& caller) {
  for (const std::string& path : options.projects) caller.projects.push_back(seen_from(caller.directory, path));
  for (const std::string& path : options.guarded_files)
    caller.guarded_files.push_back(seen_from(caller.directory, path));
  for (const std::string& path : options.secret_files) caller.secret_files.push_back(seen_from(caller.directory, path));
  if (options.sentinel_key_file) caller.sentinel_key_file = seen_from(caller.directory, *options.sentinel_key_file);
  if (const auto& file = options.reporting.file; file && *file != "-") {
    caller.violations_file = seen_from(caller.directory, *file);
    caller.violations_file_is_pipe = is_pipe(*file);
  }
  if (options.control_fd) caller.control_file = path_of_descriptor(*options.control_fd);
}

Result<> create_directories(const FilesystemSettings& settings, const Caller& caller) {
  if (settings.create.empty()) return {};
  const LoweredCapabilities as_the_command;
  const HostFiles host;
  const PathRules rules = rules_as_listed({{.allow_write = settings.allow_write}}, {}, caller, host);
  for (const std::string& text : settings.create) {
    auto readings = read_entry({.text = text, .literal = true}, Effect::allow, caller, host);
    if (!readings) return failure_of(readings);
    const Resolved place = resolve(host, *readings->path);
    if (rules.has_link_in_writable_tree(place))
      return fail("filesystem.create: {} passes through a link in a writable tree", text);
    const std::string& path = place.whole;
    for (std::string_view part = "/"; part != path;) {
      part = one_deeper(part, path);
      if (mkdir(std::string(part).c_str(), 0700) != 0 && errno != EEXIST)
        return fail_errno("filesystem.create: cannot make {}", part);
    }
  }
  return {};
}

Result<Plan> plan_launch(const LoadedSettings& loaded, const Caller& caller) {
  const CredentialSettings& credentials = loaded.settings.credentials;
  if (auto prepared = prepare_for_secrets(credentials); !prepared) return failure_of(prepared);
  SecretSource secrets = host_secret_source();
  if (!caller.sentinel_key_file.empty() && has_entries(credentials)) {
    auto key = read_sentinel_key(caller.sentinel_key_file);
    if (!key) return fail("--sentinel-key: {}", key.error().message);
    secrets.key = std::move(*key);
  }
  const LoweredCapabilities as_the_command;
  auto plan = make_plan(loaded.settings, caller, HostFiles(), secrets);
  if (plan) plan->proxy.credential_options = credential_options(loaded.document);
  return plan;
}

Result<int> status_of(Result<> outcome) { return outcome ? Result<int>(0) : failure_of(outcome); }

bool has_secrets(const Settings& settings, const Caller& caller) {
  return has_entries(settings.credentials) || settings.environment.allow || !settings.environment.deny.empty() ||
         holds_login(settings.network.parent_proxy) || !caller.login_files.empty() ||
         has_proxy_login(caller.environment);
}

bool masks_lack_hosts(const CredentialSettings& credentials) {
  return std::ranges::any_of(credentials.env_vars, lacks_hosts) || std::ranges::any_of(credentials.files, lacks_hosts);
}

struct Prepared {
  Launch launch;
  ProxyLink to_shared_proxy;
};

// Its frame must be gone when the stack is wiped.
[[gnu::noinline]] Result<Prepared> prepare(Options options) {
  if (options.control_fd) {
    if (auto checked = check_control_descriptor(*options.control_fd); !checked) return failure_of(checked);
  }
  if (auto checked = check_standard_streams(); !checked) return failure_of(checked);
  auto caller = observe_caller();
  if (!caller) return failure_of(caller);
  const bool debug = options.debug || !find_variable(caller->environment, "SRT_DEBUG").value_or("").empty();

  auto to_shared_proxy = find_shared_proxy(options, *caller);
  if (!to_shared_proxy) return failure_of(to_shared_proxy);
  const auto greet = [&] { return greet_shared_proxy(*to_shared_proxy, caller->shared_proxy); };
  if (auto greeted = options.proxy_on_demand ? Result<>() : greet(); !greeted) return failure_of(greeted);
  auto loaded = find_settings(options, *caller);
  if (!loaded) return failure_of(loaded);
  if (auto greeted = needs_proxy_at_launch(loaded->settings, options) ? greet() : Result<>(); !greeted)
    return failure_of(greeted);
  std::ranges::for_each(loaded->warnings, report_warning);

  note_own_files(options, *caller);
  caller->published = std::move(options.published);

  if (options.action == Options::Action::launch) {
    if (auto created = create_directories(loaded->settings.filesystem, *caller); !created) return failure_of(created);
  }
  auto plan = plan_launch(*loaded, *caller);
  if (!plan) return failure_of(plan);
  for (const std::string& warning : plan->warnings) report_warning(warning);
  if (debug || options.action == Options::Action::dry_run) {
    if (auto shown = show_plan(*plan, *loaded, *caller, options.action); !shown) return failure_of(shown);
  }
  return Prepared{
      {.plan = std::move(*plan),
       .command = std::move(options.words),
       .network_settings = *loaded->document.find("network"),
       .debug = debug,
       .control_fd = options.control_fd,
       .end_with = std::move(options.end_with),
       .time_to_approve = options.asks ? options.ask_timeout.value_or(usual_ask_timeout) : std::chrono::seconds(),
       .settings_file = caller->settings_files.empty() ? "" : caller->settings_files.back(),
       .masks_lack_hosts = masks_lack_hosts(loaded->settings.credentials),
       .expects_traffic = !loaded->settings.network.allowed_domains.empty(),
       .reporting = std::move(options.reporting),
       .ignore_violations = std::move(loaded->settings.ignore_violations),
       .has_secrets = has_secrets(loaded->settings, *caller)},
      std::move(*to_shared_proxy)};
}

// Only the proxy can judge certificates and keys.
Result<> dry_run(Options options) {
  auto prepared = prepare(std::move(options));
  if (!prepared) return failure_of(prepared);
  const ProxyPlan& proxy = prepared->launch.plan.proxy;
  return proxy.speaks_tls && !proxy.shared ? try_own_proxy(prepared->launch) : Result<>();
}

Result<int> launch(Options options) {
  auto prepared = prepare(std::move(options));
  if (!prepared) return failure_of(prepared);
  if (prepared->launch.has_secrets) wipe_unused_stack();
  const auto status = supervise(prepared->launch, std::move(prepared->to_shared_proxy));
  if (status) _exit(*status);  // To free the plan would only keep the caller waiting.
  const std::string advice = diagnose(status.error());
  return fail("{}{}{}", status.error().error.message, advice.empty() ? "" : "\n", trimmed(advice, "\n"));
}

Result<int> become_proxy(std::vector<std::string> words) {
  auto launcher = own_program();
  if (!launcher) return failure_of(launcher);
  const std::string proxy = find_proxy(*launcher);
  if (proxy.empty()) return fail("there is no srt-proxy beside {}; keep the two programs in one directory", *launcher);
  words.insert(words.begin(), proxy);
  execv(proxy.c_str(), c_strings(words).data());
  return fail_errno("cannot run {}", proxy);
}

Result<int> run(std::span<char* const> argv) {
  auto options = parse_options(argv);
  if (!options) return fail("{}\ntry srt-launch --help", options.error().message);
  switch (options->action) {
    case Options::Action::help: return status_of(write_all(STDOUT_FILENO, usage()));
    case Options::Action::version: return status_of(write_all(STDOUT_FILENO, fmt::format("{}\n", version)));
    case Options::Action::relay: return status_of(relay_standard_streams(options->words.front()));
    case Options::Action::proxy: return become_proxy(std::move(options->words));
    case Options::Action::doctor: return run_doctor();
    case Options::Action::dry_run: return status_of(dry_run(std::move(*options)));
    case Options::Action::launch: break;
  }
  return launch(std::move(*options));
}

}  // namespace
}  // namespace srt::launcher

int main(int argc, char** argv) {
  mallopt(M_ARENA_MAX, 1);  // Our threads allocate too little to be worth mapping an arena for each.
  const auto status = srt::launcher::run({argv, static_cast<std::size_t>(argc)});
  if (!status) srt::launcher::report(status.error().message);
  return status.value_or(srt::launcher::launch_failed);
}
