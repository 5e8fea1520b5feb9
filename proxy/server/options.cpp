#include "proxy/server/options.hpp"

#include <getopt.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/text.hpp"

namespace srt {
namespace {

constexpr int max_workers = 256;

Result<int> number(std::string_view text, int least, int most) {
  const auto value = parse_unsigned(text);
  if (!value || std::cmp_less(*value, least) || std::cmp_greater(*value, most)) {
    return most == INT_MAX ? fail("needs a descriptor's number") : fail("needs a number from {} to {}", least, most);
  }
  return static_cast<int>(*value);
}

// How a flag's argument is stored follows from the type of its member.
Result<> store(bool& member, std::string_view /*text*/) {
  member = true;
  return {};
}

Result<> store(std::string& member, std::string_view text) {
  member = text;
  return {};
}

Result<> store(int& member, std::string_view text) {
  auto descriptor = number(text, 0, INT_MAX);
  if (!descriptor) return failure_of(descriptor);
  member = *descriptor;
  return {};
}

template <class T>
Result<> store(std::vector<T>& member, std::string_view text) {
  return store(member.emplace_back(), text);
}

template <class T>
Result<> store(std::optional<T>& member, std::string_view text) {
  if (member) return fail("may be given only once");
  return store(member.emplace(), text);
}

template <auto Member>
Result<> set(Options& options, std::string_view text) {
  return store(options.*Member, text);
}

Result<> set_workers(Options& options, std::string_view text) {
  if (auto count = number(text, 1, max_workers); !count) return failure_of(count);
  return store(options.workers, text);
}

template <Options::Action Chosen>
Result<> choose(Options& options, std::string_view /*text*/) {
  options.action = Chosen;
  return {};
}

struct Flag {
  const char* name;
  std::string_view argument;  // Empty if it takes none.
  Result<> (*apply)(Options&, std::string_view);
  std::string_view help;
  char letter = 0;
};

constexpr std::array flags = {
    Flag{"settings", "FILE", set<&Options::settings>, "the policy, in JSON or YAML; see srt-settings(5)"},
    Flag{"listen", "ADDRESS", set<&Options::listen>, "serve HTTP and SOCKS5 on HOST:PORT or unix:PATH (repeatable)"},
    Flag{"listen-fd", "N", set<&Options::listen_fds>, "serve an inherited listening socket instead (repeatable)"},
    Flag{"listen-any-interface", "", set<&Options::listen_any_interface>, "allow a HOST that is not loopback"},
    Flag{"control-socket", "PATH", set<&Options::control_socket>, "let srt-launch --proxy-socket attach there"},
    Flag{"metrics-listen", "ADDRESS", set<&Options::metrics_listen>, "serve /metrics, /healthz and /readyz there"},
    Flag{"audit-log", "FILE", set<&Options::audit_log>, "record every decision there, or on stdout for -"},
    Flag{"workers", "N", set_workers, "threads that serve clients (default: one per core)"},
    Flag{"upstream-ca", "FILE", set<&Options::upstream_cas>, "also trust these roots for origins (repeatable)"},
    Flag{"lifeline-fd", "N", set<&Options::lifeline_fd>, "stop when this pipe or socket ends"},
    Flag{"attach-fd", "N", set<&Options::attach_fd>, "serve one sandbox, as srt-launch describes it on this socket"},
    Flag{"host-fd", "N", set<&Options::host_fd>, "take the policy from an embedding program; see srt-control(7)"},
    Flag{"debug", "", set<&Options::debug>, "log each decision on stderr", 'd'},
    Flag{"help", "", choose<Options::Action::show_help>, "print this and exit", 'h'},
    Flag{"version", "", choose<Options::Action::show_version>, "print the version and exit"},
    Flag{"decider-command", "COMMAND", set<&Options::decider_command>, "start a decider; see srt-decider(7)"},
    Flag{"decider-fd", "N", set<&Options::decider_fd>, "ask the decider on this socket"},
    Flag{"decider-in", "N", set<&Options::decider_in>, "or read from the decider here"},
    Flag{"decider-out", "N", set<&Options::decider_out>, "and write to it here"},
    // The rest need a decider.
    Flag{"ca-fd", "N", set<&Options::ca_fd>, "read the CA that terminates TLS from here"},
    Flag{"strip-response-header", "NAME...", set<&Options::stripped_headers>, "withhold these response headers"},
    Flag{"plaintext-header-set", "", set<&Options::plaintext_header_set>, "let the decider add headers to plain HTTP"},
    Flag{"allow-upgrades", "", set<&Options::allow_upgrades>, "let the decider allow WebSocket"},
    Flag{"http2", "", set<&Options::http2>, "serve HTTP/2 in terminated tunnels"},
    Flag{"parent-proxy", "URL", set<&Options::parent_proxy>, "send everything through this proxy"},
    Flag{"parent-proxy-token-file", "PATH", set<&Options::parent_token_file>, "its bearer token"},
};

bool needs_decider(const Flag& flag) {
  return &flag >= std::ranges::find(flags, std::string_view("ca-fd"), &Flag::name);
}

constexpr int first_long_code = 256;

std::vector<option> getopt_table() {
  std::vector<option> table;
  for (const Flag& flag : flags) {
    const int code = first_long_code + static_cast<int>(table.size());
    table.push_back({flag.name, flag.argument.empty() ? no_argument : required_argument, nullptr, code});
  }
  table.push_back({});
  return table;
}

const Flag& flag_for(int code) {
  return code >= first_long_code ? flags.at(code - first_long_code) : *std::ranges::find(flags, code, &Flag::letter);
}

Result<> check_together(const Options& options) {
  const bool listens = !options.listen.empty() || !options.listen_fds.empty() || options.control_socket;
  if (options.attach_fd) {
    if (options.settings || listens || options.has_decider() || options.host_fd)
      return fail("--attach-fd brings its own settings and listeners");
    return {};
  }
  if (options.host_fd) {
    if (options.settings || options.has_decider() || options.workers)
      return fail("--host-fd brings its own settings, and has one worker");
    return options.control_socket ? Result<>() : fail("--host-fd needs --control-socket");
  }
  if (!options.settings && !options.has_decider()) return fail("no policy: give --settings FILE, a decider, or both");
  if (options.decider_command && (options.decider_fd || options.decider_in || options.decider_out)) {
    return fail("--decider-command makes its own link, so it takes no --decider-fd, --decider-in or --decider-out");
  }
  if (!options.decider_fd && options.decider_in.has_value() != options.decider_out.has_value()) {
    return fail("--decider-in and --decider-out go together");
  }
  const bool may_listen_elsewhere = options.settings || std::getenv("LISTEN_FDS") != nullptr;
  if (!listens && !may_listen_elsewhere)
    return fail("nowhere to listen: give --listen 127.0.0.1:PORT, --listen unix:PATH or --listen-fd N");
  return {};
}

}  // namespace

Result<Options> parse_options(std::span<char*> arguments) {
  if (std::ranges::count(arguments, std::string_view("--version")) > 0) return Options{Options::Action::show_version};

  Options options;
  const std::vector<option> table = getopt_table();
  std::string_view for_decider;
  optind = 0;
  for (std::size_t at = 1; at < arguments.size(); at = optind) {
    // Only the name is ever quoted: a value may hold a password.
    std::string_view word = arguments[at];
    const std::string_view name = take_until(word, '=');
    const int code = getopt_long(static_cast<int>(arguments.size()), arguments.data(), "+:dh", table.data(), nullptr);
    if (code == -1) return fail("argument {} is not an option", at);
    if (code == ':') return fail("{} needs an argument", name);
    // An abbreviation would come to mean something else when a flag is added.
    if (code == '?' || (code >= first_long_code && name.substr(2) != flag_for(code).name)) {
      return fail("unknown option {}", name);
    }
    const Flag& flag = flag_for(code);
    auto applied = flag.apply(options, optarg != nullptr ? optarg : "");
    while (applied && flag.argument.ends_with("...") && std::cmp_less(optind, arguments.size()) &&
           *arguments[optind] != '-') {
      applied = flag.apply(options, arguments[optind++]);
    }
    if (!applied) return fail("{} {}", name, applied.error().message);
    if (needs_decider(flag)) for_decider = name;
  }
  if (options.action != Options::Action::serve) return options;
  if (!for_decider.empty() && !options.has_decider()) return fail("{} needs a decider", for_decider);
  if (auto consistent = check_together(options); !consistent) return failure_of(consistent);
  return options;
}

std::string usage() {
  std::string text =
      "Usage: srt-proxy --settings FILE --listen ADDRESS [OPTION]...\n"
      "       srt-proxy --decider-command COMMAND --listen ADDRESS [OPTION]...\n"
      "       srt-proxy ca|check|explain|suggest|password --help\n"
      "An HTTP and SOCKS5 proxy that lets through only what its policy allows.\n\n";
  for (const Flag& flag : flags) {
    const std::string letter = flag.letter != 0 ? fmt::format("-{},", flag.letter) : "";
    text += fmt::format("  {:3} {:30} {}\n", letter, fmt::format("--{} {}", flag.name, flag.argument), flag.help);
  }
  return text + "\nThe manual is srt-proxy(1).\n";
}

}  // namespace srt
