#include "launcher/options.hpp"

#include <array>
#include <climits>

#include "base/flags.hpp"
#include "base/text.hpp"
#include "launcher/rules/path.hpp"
#include "policy/host.hpp"

namespace srt::launcher {
namespace {

using Action = Options::Action;
using List = Addition::List;

// A failure's message follows the name of the option.
using Apply = Result<> (*)(Options&, std::string_view);

Result<> set_once(std::optional<std::string>& field, std::string_view value) {
  if (field) return fail("is given twice");
  field = value;
  return {};
}

Result<> set_settings(Options& options, std::string_view value) {
  if (options.settings_file) return fail("is given twice; to combine files, use --profile");
  return set_once(options.settings_file, value);
}

Result<> set_script(Options& options, std::string_view value) {
  if (!options.words.empty()) return fail("is given twice");
  options.words = {"bash", "-c", std::string(value)};
  return {};
}

Result<> set_control_fd(Options& options, std::string_view value) {
  if (options.control_fd) return fail("is given twice");
  const auto number = parse_unsigned(value).value_or(0);
  if (number < 3 || number > INT_MAX) return fail("needs a descriptor of 3 or more, not \"{}\"", value);
  options.control_fd = static_cast<int>(number);
  return {};
}

Result<> add_end_with(Options& options, std::string_view value) {
  constexpr std::size_t max_owners = 16;
  const auto number = parse_unsigned(value).value_or(0);
  if (number == 0 || number > INT_MAX) return fail("needs a process id, not \"{}\"", value);
  if (options.end_with.size() == max_owners) return fail("is given over {} times", max_owners);
  options.end_with.push_back(static_cast<int>(number));
  return {};
}

Result<> set_ask_timeout(Options& options, std::string_view value) {
  constexpr std::uint64_t longest = 86'400;
  const auto seconds = parse_unsigned(value).value_or(0);
  if (seconds == 0 || seconds > longest)
    return fail("needs a number of seconds from 1 to {}, not \"{}\"", longest, value);
  options.ask_timeout = std::chrono::seconds(seconds);
  return {};
}

Result<> set_proxy_socket(Options& options, std::string_view value) {
  return value.empty() ? fail("needs the path of a socket") : set_once(options.proxy_socket, value);
}

Result<> set_sentinel_key(Options& options, std::string_view value) {
  return value.empty() ? fail("needs a path") : set_once(options.sentinel_key_file, value);
}

Result<> set_violations(Options& options, std::string_view value) {
  return value.empty() ? fail("needs a file, or - for standard error") : set_once(options.reporting.file, value);
}

template <auto Member>
Result<> set_label(Options& options, std::string_view value) {
  return set_once(options.reporting.*Member, value);
}

Result<> annotate(Options& options, std::string_view /*value*/) {
  options.reporting.annotate = true;
  return {};
}

template <auto Member>
Result<> turn_on(Options& options, std::string_view /*value*/) {
  options.*Member = true;
  return {};
}

template <Action Chosen>
Result<> choose(Options& options, std::string_view value) {
  options.action = Chosen;
  if (Chosen == Action::relay) options.words = {std::string(value)};
  return {};
}

template <List Chosen>
Result<> add_to(Options& options, std::string_view value) {
  options.additions.push_back({Chosen, std::string(value)});
  return {};
}

template <auto Member>
Result<> add_path(Options& options, std::string_view value) {
  if (value.empty()) return fail("needs a path");
  (options.*Member).emplace_back(value);
  return {};
}

Result<> add_profiles(Options& options, std::string_view value) {
  for (const std::string_view name : split(value, ',')) {
    if (name.empty()) return fail("needs the names or paths of profiles, with commas between them");
    options.profiles.emplace_back(name);
  }
  return {};
}

Result<> publish(Options& options, std::string_view value) {
  const auto parts = split(value, ':');
  const auto on_host = parse_port(parts.front());
  const auto inside = parse_port(parts.back());
  if (parts.size() > 2 || !on_host || !inside) {
    return fail("needs PORT or HOSTPORT:PORT, each from 1 to 65535, not \"{}\"", value);
  }
  if (std::ranges::count(options.published, *on_host, &PublishedPort::on_host) > 0) {
    return fail("names the host's port {} twice", *on_host);
  }
  options.published.push_back({*on_host, *inside});
  return {};
}

struct Row {
  Flag flag;
  Apply apply;
};

constexpr std::array rows = {
    Row{{"settings", "PATH", "the settings file (default: ~/.srt-settings.json)", 's'}, set_settings},
    Row{{"profile", "NAME[,NAME]", "add these profiles to the settings"}, add_profiles},
    Row{{"allow-domain", "HOST", "add to network.allowedDomains"}, add_to<List::allowed_domains>},
    Row{{"allow-local-port", "PORT", "add to network.allowLocalPorts"}, add_to<List::allow_local_ports>},
    Row{{"allow-read", "PATH", "add to filesystem.allowRead"}, add_to<List::allow_read>},
    Row{{"allow-write", "PATH", "add to filesystem.allowWrite"}, add_to<List::allow_write>},
    Row{{"deny-read", "PATH", "add to filesystem.denyRead"}, add_to<List::deny_read>},
    Row{{"deny-write", "PATH", "add to filesystem.denyWrite"}, add_to<List::deny_write>},
    Row{{"scratch", "PATH", "add to filesystem.scratch"}, add_to<List::scratch>},
    Row{{"project", "DIR", "protect names in DIR as in the working directory"}, add_path<&Options::projects>},
    Row{{"guard-file", "PATH", "keep PATH unchanged, whatever the settings say"}, add_path<&Options::guarded_files>},
    Row{{"secret-file", "PATH", "hide PATH, whatever the settings say"}, add_path<&Options::secret_files>},
    Row{{"sentinel-key", "PATH", "give the same sentinels as other launches with this key"}, set_sentinel_key},
    Row{{"publish", "[HOSTPORT:]PORT", "make PORT inside reachable on the host's loopback"}, publish},
    Row{{"", "SCRIPT", "run SCRIPT with bash", 'c', /*takes_any_text=*/true}, set_script},
    Row{{"ask", "", "let srt-ctl approve hosts that are not listed"}, turn_on<&Options::asks>},
    Row{{"ask-timeout", "SECONDS", "how long such a connection waits (default: 120)"}, set_ask_timeout},
    Row{{"control-fd", "N", "read settings updates from descriptor N"}, set_control_fd},
    Row{{"end-with", "PID", "end the sandbox when process PID ends"}, add_end_with},
    Row{{"proxy-socket", "PATH", "attach to the shared srt-proxy at PATH"}, set_proxy_socket},
    Row{{"proxy-policy", "", "and take its network policy as it is"}, turn_on<&Options::proxy_policy>},
    Row{{"proxy-on-demand", "", "and only once the command uses the network"}, turn_on<&Options::proxy_on_demand>},
    Row{{"violations", "FILE", "write what is refused to FILE as JSON lines (- is stderr)"}, set_violations},
    Row{{"annotate", "", "end stderr with a list of what was refused"}, annotate},
    Row{{"command-id", "ID", "the command's id in those reports", 0, /*takes_any_text=*/true},
        set_label<&Reporting::command_id>},
    Row{{"command-text", "TEXT", "the command's text in those reports", 0, /*takes_any_text=*/true},
        set_label<&Reporting::command_text>},
    Row{{"dry-run", "", "print what would be writable, hidden and guarded"}, choose<Action::dry_run>},
    Row{{"doctor", "", "check that this machine can run a sandbox"}, choose<Action::doctor>},
    Row{{"debug", "", "print diagnostics on stderr (as does SRT_DEBUG=1)", 'd'}, turn_on<&Options::debug>},
    Row{{"relay", "HOST:PORT", "inside a sandbox: join stdin and stdout to HOST:PORT"}, choose<Action::relay>},
    Row{{"version", "", "print the version", 'V'}, choose<Action::version>},
    Row{{"help", "", "print this help", 'h'}, choose<Action::help>},
};

Result<> check_choice_of_proxy(const Options& options) {
  if (options.ask_timeout && !options.asks) return fail("--ask-timeout needs --ask");
  if (options.asks && options.proxy_socket)
    return fail("--ask needs a proxy of its own, and so excludes --proxy-socket");
  if (options.proxy_on_demand && !options.proxy_socket) return fail("--proxy-on-demand needs --proxy-socket");
  if (!options.proxy_policy) return {};
  if (!options.proxy_socket) return fail("--proxy-policy needs --proxy-socket");
  if (options.control_fd) return fail("--proxy-policy leaves no policy for --control-fd to update");
  return {};
}

// Until now `options.words` holds only what -c gave.
Result<Options> with_command(Options options, std::span<char* const> rest) {
  if (auto checked = check_choice_of_proxy(options); !checked) return failure_of(checked);
  const bool has_script = !options.words.empty();
  if (has_script && !rest.empty()) {
    return fail("-c takes one script, but \"{}\" follows it; put quotes around the whole script", rest.front());
  }
  const bool is_missing = has_script ? options.words.back().empty() : rest.empty();
  if (is_missing && options.action == Action::launch) {
    return fail("no command given; put it after the options, as in srt-launch -- ls");
  }
  if (!has_script) options.words.assign(rest.begin(), rest.end());
  return options;
}

}  // namespace

Result<Options> parse_options(std::span<char* const> argv) {
  if (argv.size() > 1 && name_of(argv[0]) == "srt" && std::string_view(argv[1]) == "proxy") {
    return Options{.action = Action::proxy, .words = {argv.begin() + 2, argv.end()}};
  }

  Options options;
  const std::vector<Flag> flags = flags_of(rows);
  for (FlagReader reader(argv, flags); !reader.at_end();) {
    auto item = reader.next();
    if (!item) return failure_of(item);
    if (!item->flag) return with_command(std::move(options), argv.subspan(item->position));
    const Row& row = rows.at(*item->flag);
    const auto applied = row.apply(options, item->value);
    if (!applied) return fail("{} {}", row.flag.spelling(), applied.error().message);
    if (options.action != Action::launch && options.action != Action::dry_run) return options;
  }
  return with_command(std::move(options), {});
}

std::string usage() {
  return fmt::format(
      "Usage: srt-launch [options] [--] command [argument ...]\n"
      "       srt-launch [options] -c 'script'\n\n"
      "Runs a command in a sandbox whose only way to the network is srt-proxy.\n\n"
      "{}\nSee srt-launch(1) and srt-settings(5).\n",
      help_for(flags_of(rows)));
}

}  // namespace srt::launcher
