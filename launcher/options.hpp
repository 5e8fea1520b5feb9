#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "launcher/supervisor/launch.hpp"

namespace srt::launcher {

// One more entry for a list in the settings.
struct Addition {
  enum class List : std::uint8_t {
    allowed_domains,
    allow_write,
    deny_read,
    deny_write,
    allow_read,
    allow_local_ports,
    scratch
  };
  List list;
  std::string text;
};

inline constexpr std::chrono::seconds usual_ask_timeout(120);

struct Options {
  enum class Action : std::uint8_t { launch, dry_run, doctor, help, version, relay, proxy };

  Action action = Action::launch;
  std::optional<std::string> settings_file;
  std::vector<std::string> profiles;
  std::vector<Addition> additions;
  std::vector<std::string> projects;
  std::vector<std::string> guarded_files;
  std::vector<std::string> secret_files;
  std::optional<std::string> sentinel_key_file;
  std::vector<PublishedPort> published;
  bool debug = false;
  std::optional<int> control_fd;
  std::vector<int> end_with;
  std::optional<std::string> proxy_socket;
  bool proxy_policy = false;
  bool proxy_on_demand = false;
  bool asks = false;
  std::optional<std::chrono::seconds> ask_timeout;
  Reporting reporting;
  std::vector<std::string> words;  // The command, the arguments for the proxy, or the relay's HOST:PORT.
};

// `argv` is as main() gets it, program name included.
[[nodiscard]] Result<Options> parse_options(std::span<char* const> argv);

[[nodiscard]] std::string usage();

}  // namespace srt::launcher
