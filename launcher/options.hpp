#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace srt::launcher {

// Where refusals are reported, and as whose.
struct Reporting {
  std::optional<std::string> file;  // `-` is standard error.
  bool annotate = false;
  std::optional<std::string> command_id;
  std::optional<std::string> command_text;

  [[nodiscard]] bool wanted() const { return file || annotate; }
};

// One more entry for a list in the settings.
struct Addition {
  enum class List : std::uint8_t { allowed_domains, allow_write, deny_read, deny_write };
  List list;
  std::string text;
};

// A server in the sandbox, and the port of the host's loopback that leads to it.
struct PublishedPort {
  std::uint16_t on_host;
  std::uint16_t inside;
};

struct Options {
  enum class Action : std::uint8_t { launch, dry_run, doctor, help, version, relay, proxy };

  Action action = Action::launch;
  std::optional<std::string> settings_file;
  std::vector<Addition> additions;
  std::vector<std::string> guarded_files;
  std::vector<std::string> secret_files;
  std::vector<PublishedPort> published;
  bool debug = false;
  std::optional<int> control_fd;
  std::optional<std::string> proxy_socket;
  bool proxy_policy = false;
  Reporting reporting;
  std::vector<std::string> words;  // The command, the arguments for the proxy, or the relay's HOST:PORT.
};

// `argv` is as main() gets it, program name included.
[[nodiscard]] Result<Options> parse_options(std::span<char* const> argv);

// What to do about a command that was not found, which is often a slip among the options.
[[nodiscard]] std::string remedy_for_command(std::string_view name);

[[nodiscard]] std::string usage();

}  // namespace srt::launcher
