#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace srt {

struct Options {
  enum class Action : std::uint8_t { serve, show_help, show_version };

  Action action = Action::serve;
  std::optional<std::string> settings;
  std::vector<std::string> listen;
  std::vector<int> listen_fds;
  std::optional<std::string> metrics_listen;
  std::optional<int> attach_fd;
  std::optional<int> workers;
  bool listen_any_interface = false;
  bool debug = false;
};

[[nodiscard]] Result<Options> parse_options(std::span<char*> arguments);

[[nodiscard]] std::string usage();

}  // namespace srt
