#include "launcher/options.hpp"

#include <getopt.h>

#include <array>

#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

enum LongOnly : int { control_fd = 256, relay };

constexpr std::array<option, 7> long_options{{
    {"settings", required_argument, nullptr, 's'},
    {"debug", no_argument, nullptr, 'd'},
    {"control-fd", required_argument, nullptr, control_fd},
    {"relay", required_argument, nullptr, relay},
    {"version", no_argument, nullptr, 'V'},
    {"help", no_argument, nullptr, 'h'},
    {},
}};

Result<Options> with_command(Options options, std::optional<std::string> script, std::span<char* const> rest) {
  if (script && !rest.empty()) return fail("-c takes one script, but \"{}\" follows it", rest.front());
  if (script ? script->empty() : rest.empty()) return fail("no command given");
  if (script) {
    options.words = {"bash", "-c", std::move(*script)};
  } else {
    options.words.assign(rest.begin(), rest.end());
  }
  return options;
}

}  // namespace

Result<Options> parse_options(std::span<char* const> argv) {
  using enum Options::Action;
  if (argv.empty()) return fail("no command given");
  if (argv.size() > 1 && name_of(argv[0]) == "srt" && std::string_view(argv[1]) == "proxy") {
    return Options{.action = proxy, .words = {argv.begin() + 2, argv.end()}};
  }

  Options options;
  std::optional<std::string> script;
  optind = 0;  // Starts getopt afresh.
  for (;;) {
    const int word = std::max(optind, 1);
    // The plus ends our options at the command's first word; the colon leaves the messages to us.
    switch (getopt_long(static_cast<int>(argv.size()), argv.data(), "+:s:c:dVh", long_options.data(), nullptr)) {
      case -1: return with_command(std::move(options), std::move(script), argv.subspan(optind));
      case 's':
        if (options.settings_file) return fail("--settings is given twice, and files are never merged");
        options.settings_file = optarg;
        break;
      case 'c':
        if (script) return fail("-c is given twice");
        script = optarg;
        break;
      case 'd': options.debug = true; break;
      case 'V': return Options{.action = version};
      case 'h': return Options{.action = help};
      case LongOnly::relay: return Options{.action = Options::Action::relay, .words = {optarg}};
      case control_fd: return fail("--control-fd is not supported");
      case ':': return fail("{} needs a value", argv[word]);
      default: return fail("unknown option {}", argv[word]);
    }
  }
}

std::string_view usage() {
  return R"(Usage: srt-launch [options] [--] command [argument ...]
       srt-launch [options] -c 'script'

Runs a command in a sandbox whose only way to the network is srt-proxy.

  -s, --settings PATH    the settings file (default: ~/.srt-settings.json)
  -c SCRIPT              run SCRIPT with bash
  -d, --debug            print diagnostics on stderr (as does SRT_DEBUG=1)
      --control-fd N     read settings updates from descriptor N (not supported)
      --relay HOST:PORT  inside a sandbox: join stdin and stdout to HOST:PORT
  -V, --version          print the version
  -h, --help             print this help

See srt-launch(1) and srt-settings(5).
)";
}

}  // namespace srt::launcher
