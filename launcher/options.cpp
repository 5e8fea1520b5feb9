#include "launcher/options.hpp"

#include <getopt.h>

#include <array>
#include <climits>

#include "base/text.hpp"
#include "launcher/plan/path.hpp"
#include "policy/host.hpp"

namespace srt::launcher {
namespace {

enum LongOnly : int {
  allow_domain = 256,
  allow_write,
  deny_read,
  deny_write,
  guard_file,
  secret_file,
  publish,
  control_fd,
  proxy_socket,
  proxy_policy,
  violations,
  annotate,
  command_id,
  command_text,
  dry_run,
  doctor,
  relay,
};

constexpr auto long_options = std::to_array<option>({
    {"settings", required_argument, nullptr, 's'},
    {"allow-domain", required_argument, nullptr, allow_domain},
    {"allow-write", required_argument, nullptr, allow_write},
    {"deny-read", required_argument, nullptr, deny_read},
    {"deny-write", required_argument, nullptr, deny_write},
    {"guard-file", required_argument, nullptr, guard_file},
    {"secret-file", required_argument, nullptr, secret_file},
    {"publish", required_argument, nullptr, publish},
    {"control-fd", required_argument, nullptr, control_fd},
    {"proxy-socket", required_argument, nullptr, proxy_socket},
    {"proxy-policy", no_argument, nullptr, proxy_policy},
    {"violations", required_argument, nullptr, violations},
    {"annotate", no_argument, nullptr, annotate},
    {"command-id", required_argument, nullptr, command_id},
    {"command-text", required_argument, nullptr, command_text},
    {"dry-run", no_argument, nullptr, dry_run},
    {"doctor", no_argument, nullptr, doctor},
    {"debug", no_argument, nullptr, 'd'},
    {"relay", required_argument, nullptr, relay},
    {"version", no_argument, nullptr, 'V'},
    {"help", no_argument, nullptr, 'h'},
    {},
});

Result<> set_once(std::optional<std::string>& field, std::string_view flag, const char* value) {
  if (field) return fail("{} is given twice", flag);
  field = value;
  return {};
}

Result<> set_control_fd(std::optional<int>& field, std::string_view value) {
  if (field) return fail("--control-fd is given twice");
  const auto number = parse_unsigned(value).value_or(0);
  if (number < 3 || number > INT_MAX) return fail("--control-fd needs a descriptor of 3 or more, not \"{}\"", value);
  field = static_cast<int>(number);
  return {};
}

Result<> add_path(std::vector<std::string>& paths, std::string_view flag, std::string_view value) {
  if (value.empty()) return fail("{} needs a path", flag);
  paths.emplace_back(value);
  return {};
}

Result<> add_published(std::vector<PublishedPort>& ports, std::string_view value) {
  const auto parts = split(value, ':');
  const auto on_host = parse_port(parts.front());
  const auto inside = parse_port(parts.back());
  if (parts.size() > 2 || !on_host || !inside) {
    return fail("--publish needs PORT or HOSTPORT:PORT, each from 1 to 65535, not \"{}\"", value);
  }
  if (std::ranges::count(ports, *on_host, &PublishedPort::on_host) > 0) {
    return fail("--publish names the host's port {} twice", *on_host);
  }
  ports.push_back({*on_host, *inside});
  return {};
}

// Takes in one of the options that shape a launch. `word` is how it was spelt.
Result<> take(Options& options, int code, std::string_view word, const char* value) {
  switch (code) {
    case 's':
      if (options.settings_file) return fail("--settings is given twice, and files are never merged");
      options.settings_file = value;
      break;
    case allow_domain: options.additions.push_back({Addition::List::allowed_domains, value}); break;
    case allow_write: options.additions.push_back({Addition::List::allow_write, value}); break;
    case deny_read: options.additions.push_back({Addition::List::deny_read, value}); break;
    case deny_write: options.additions.push_back({Addition::List::deny_write, value}); break;
    case guard_file: return add_path(options.guarded_files, "--guard-file", value);
    case secret_file: return add_path(options.secret_files, "--secret-file", value);
    case publish: return add_published(options.published, value);
    case control_fd: return set_control_fd(options.control_fd, value);
    case proxy_socket:
      if (*value == '\0') return fail("--proxy-socket needs the path of a socket");
      return set_once(options.proxy_socket, "--proxy-socket", value);
    case proxy_policy: options.proxy_policy = true; break;
    case violations:
      if (*value == '\0') return fail("--violations needs a file, or - for standard error");
      return set_once(options.reporting.file, "--violations", value);
    case annotate: options.reporting.annotate = true; break;
    case command_id: return set_once(options.reporting.command_id, "--command-id", value);
    case command_text: return set_once(options.reporting.command_text, "--command-text", value);
    case dry_run: options.action = Options::Action::dry_run; break;
    case 'd': options.debug = true; break;
    case ':': return fail("{} needs a value", word);
    default: return fail("unknown option {}", word);
  }
  return {};
}

Result<> check_proxy_policy(const Options& options) {
  if (!options.proxy_policy) return {};
  if (!options.proxy_socket) return fail("--proxy-policy needs --proxy-socket");
  if (options.control_fd) return fail("--proxy-policy leaves no policy for --control-fd to update");
  return {};
}

Result<Options> with_command(Options options, std::optional<std::string> script, std::span<char* const> rest) {
  if (auto checked = check_proxy_policy(options); !checked) return failure_of(checked);
  if (script && !rest.empty()) return fail("-c takes one script, but \"{}\" follows it", rest.front());
  const bool is_missing = script ? script->empty() : rest.empty();
  if (is_missing && options.action == Options::Action::launch) return fail("no command given");
  if (script) {
    options.words = {"bash", "-c", std::move(*script)};
  } else {
    options.words.assign(rest.begin(), rest.end());
  }
  return options;
}

}  // namespace

Result<Options> parse_options(std::span<char* const> argv) {
  using Action = Options::Action;
  if (argv.empty()) return fail("no command given");
  if (argv.size() > 1 && name_of(argv[0]) == "srt" && std::string_view(argv[1]) == "proxy") {
    return Options{.action = Action::proxy, .words = {argv.begin() + 2, argv.end()}};
  }

  Options options;
  std::optional<std::string> script;
  optind = 0;  // Starts getopt afresh.
  for (;;) {
    const int word = std::max(optind, 1);
    // The plus ends our options at the command's first word; the colon leaves the messages to us.
    const int code = getopt_long(static_cast<int>(argv.size()), argv.data(), "+:s:c:dVh", long_options.data(), nullptr);
    switch (code) {
      case -1: return with_command(std::move(options), std::move(script), argv.subspan(optind));
      case 'V': return Options{.action = Action::version};
      case 'h': return Options{.action = Action::help};
      case doctor: return Options{.action = Action::doctor};
      case relay: return Options{.action = Action::relay, .words = {optarg}};
      default: break;
    }
    auto taken = code == 'c' ? set_once(script, "-c", optarg) : take(options, code, argv[word], optarg);
    if (!taken) return failure_of(taken);
  }
}

std::string_view usage() {
  return R"(Usage: srt-launch [options] [--] command [argument ...]
       srt-launch [options] -c 'script'

Runs a command in a sandbox whose only way to the network is srt-proxy.

  -s, --settings PATH      the settings file (default: ~/.srt-settings.json)
      --allow-domain HOST  add to network.allowedDomains
      --allow-write PATH   add to filesystem.allowWrite
      --deny-read PATH     add to filesystem.denyRead
      --deny-write PATH    add to filesystem.denyWrite
      --guard-file PATH    keep PATH from being changed, whatever the settings say
      --secret-file PATH   hide PATH, whatever the settings say
      --publish [HOSTPORT:]PORT
                           make PORT inside reachable on the host's loopback
  -c SCRIPT                run SCRIPT with bash
      --control-fd N       read settings updates from descriptor N
      --proxy-socket PATH  attach to the shared srt-proxy at PATH
      --proxy-policy       and take its network policy as it is
      --violations FILE    write what is refused to FILE as JSON lines (- is stderr)
      --annotate           end stderr with a list of what was refused
      --command-id ID      the command's id in those reports
      --command-text TEXT  the command's text in those reports
      --dry-run            print what would be writable, hidden and guarded
      --doctor             check that this machine can run a sandbox
  -d, --debug              print diagnostics on stderr (as does SRT_DEBUG=1)
      --relay HOST:PORT    inside a sandbox: join stdin and stdout to HOST:PORT
  -V, --version            print the version
  -h, --help               print this help

See srt-launch(1) and srt-settings(5).
)";
}

}  // namespace srt::launcher
