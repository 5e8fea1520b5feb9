#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace srt::launcher {

struct Options {
  enum class Action : std::uint8_t { launch, help, version, relay, proxy };

  Action action = Action::launch;
  std::optional<std::string> settings_file;
  bool debug = false;
  std::vector<std::string> words;  // The command, the arguments for the proxy, or the relay's HOST:PORT.
};

// `argv` is as main() gets it, program name included.
[[nodiscard]] Result<Options> parse_options(std::span<char* const> argv);

[[nodiscard]] std::string_view usage();

}  // namespace srt::launcher
