#include "proxy/server/options.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/flags.hpp"
#include "base/near_miss.hpp"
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

struct Row {
  Flag flag;
  Result<> (*apply)(Options&, std::string_view);
};

constexpr std::array rows = {
    Row{{"settings", "FILE", "the policy, in JSON or YAML; see srt-settings(5)"}, set<&Options::settings>},
    Row{{"listen", "ADDRESS", "serve HTTP and SOCKS5 on HOST:PORT or unix:PATH (repeatable)"}, set<&Options::listen>},
    Row{{"listen-fd", "N", "serve an inherited listening socket instead (repeatable)"}, set<&Options::listen_fds>},
    Row{{"listen-any-interface", "", "allow a HOST that is not loopback"}, set<&Options::listen_any_interface>},
    Row{{"control-socket", "PATH", "let srt-launch --proxy-socket attach there"}, set<&Options::control_socket>},
    Row{{"admin-socket", "PATH", "serve the admin API there; see srt-admin(7)"}, set<&Options::admin_socket>},
    Row{{"watch", "", "reload when the settings or their certificates change"}, set<&Options::watch>},
    Row{{"metrics-listen", "ADDRESS", "serve /metrics, /healthz and /readyz there"}, set<&Options::metrics_listen>},
    Row{{"audit-log", "FILE", "record every decision there, or on stdout for -"}, set<&Options::audit_log>},
    Row{{"workers", "N", "threads that serve clients (default: one per core)"}, set_workers},
    Row{{"upstream-ca", "FILE", "also trust these roots for origins (repeatable)"}, set<&Options::upstream_cas>},
    Row{{"lifeline-fd", "N", "stop when this pipe or socket ends"}, set<&Options::lifeline_fd>},
    Row{{"attach-fd", "N", "serve one sandbox, as srt-launch describes it on this socket"}, set<&Options::attach_fd>},
    Row{{"host-fd", "N", "take the policy from an embedding program; see srt-control(7)"}, set<&Options::host_fd>},
    Row{{"debug", "", "log each decision on stderr", 'd'}, set<&Options::debug>},
    Row{{"help", "", "print this and exit", 'h'}, choose<Options::Action::show_help>},
    Row{{"version", "", "print the version and exit"}, choose<Options::Action::show_version>},
    Row{{"decider-command", "COMMAND", "start a decider; see srt-decider(7)"}, set<&Options::decider_command>},
    Row{{"decider-fd", "N", "ask the decider on this socket"}, set<&Options::decider_fd>},
    Row{{"decider-in", "N", "or read from the decider here"}, set<&Options::decider_in>},
    Row{{"decider-out", "N", "and write to it here"}, set<&Options::decider_out>},
    // The rest need a decider.
    Row{{"ca-fd", "N", "read the CA that terminates TLS from here"}, set<&Options::ca_fd>},
    Row{{"strip-response-header", "NAME...", "withhold these response headers"}, set<&Options::stripped_headers>},
    Row{{"plaintext-header-set", "", "let the decider add headers to plain HTTP"}, set<&Options::plaintext_header_set>},
    Row{{"allow-upgrades", "", "let the decider allow WebSocket"}, set<&Options::allow_upgrades>},
    Row{{"http2", "", "serve HTTP/2 in terminated tunnels"}, set<&Options::http2>},
    Row{{"parent-proxy", "URL", "send everything through this proxy"}, set<&Options::parent_proxy>},
    Row{{"parent-proxy-token-file", "PATH", "its bearer token"}, set<&Options::parent_token_file>},
};

bool needs_decider(const Row& row) {
  const auto name_of = [](const Row& each) { return std::string_view(each.flag.name); };
  return &row >= std::ranges::find(rows, "ca-fd", name_of);
}

// The word is not quoted, since it may hold a password.
std::unexpected<Error> stray(const FlagReader::Item& word, std::span<const std::string_view> subcommands) {
  const auto meant = near_miss(word.value, subcommands);
  if (meant && word.position == 1) return fail("unknown subcommand; did you mean srt-proxy {}?", *meant);
  if (meant == word.value) return fail("{0} must come first, as in srt-proxy {0} ...", *meant);
  if (word.position > 1) return fail("argument {} belongs to no option; give each value its own option", word.position);
  return fail("the first argument must be an option, as in --settings FILE, or one of {}", fmt::join(subcommands, "|"));
}

Result<> check_together(const Options& options) {
  const bool listens = !options.listen.empty() || !options.listen_fds.empty() || options.control_socket;
  if ((options.admin_socket || options.watch) && !options.settings)
    return fail("--admin-socket and --watch need --settings FILE");
  if (options.attach_fd) {
    if (options.settings || listens || options.has_decider() || options.host_fd)
      return fail("--attach-fd brings its own settings and listeners");
    return options.workers || options.metrics_listen ? fail("--attach-fd has one worker and no metrics") : Result<>();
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

Result<Options> parse_options(std::span<char*> arguments, std::span<const std::string_view> subcommands) {
  if (std::ranges::count(arguments, std::string_view("--version")) > 0) return Options{Options::Action::show_version};

  Options options;
  const std::vector<Flag> flags = flags_of(rows);
  const Row* row = nullptr;
  std::string for_decider;
  for (FlagReader reader(arguments, flags); !reader.at_end();) {
    auto item = reader.next();
    if (!item) return failure_of(item);
    if (item->flag) {
      row = &rows.at(*item->flag);
    } else if (row == nullptr || !row->flag.value.ends_with("...")) {
      return stray(*item, subcommands);
    }
    const auto applied = row->apply(options, item->value);
    if (!applied) return fail("{} {}", row->flag.spelling(), applied.error().message);
    if (needs_decider(*row)) for_decider = row->flag.spelling();
  }
  if (options.action != Options::Action::serve) return options;
  if (!for_decider.empty() && !options.has_decider()) {
    return fail("{} needs a decider (--decider-command); without one, the settings file has such choices", for_decider);
  }
  if (auto consistent = check_together(options); !consistent) return failure_of(consistent);
  return options;
}

std::string usage(std::span<const std::string_view> subcommands) {
  return fmt::format(
      "Usage: srt-proxy --settings FILE --listen ADDRESS [OPTION]...\n"
      "       srt-proxy --decider-command COMMAND --listen ADDRESS [OPTION]...\n"
      "       srt-proxy {} --help\n"
      "An HTTP and SOCKS5 proxy that lets through only what its policy allows.\n\n"
      "{}\nThe manual is srt-proxy(1).\n",
      fmt::join(subcommands, "|"), help_for(flags_of(rows)));
}

}  // namespace srt
