#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/flags.hpp"

// What the subcommands of srt-proxy have in common.
namespace srt {

struct CommandLine {
  std::multimap<std::string, std::string, std::less<>> options;  // By name, without the dashes.
  std::string operand;

  [[nodiscard]] const std::string* option(std::string_view name) const;
};

struct Command {
  std::string_view name;
  std::string_view synopsis;  // Of its options.
  std::string_view operand;   // What the help calls it; empty if it takes none.
  std::string_view about;
  std::vector<Flag> flags;
  std::string_view repeatable;                       // The name of the flag that may be given again.
  Result<int> (*run)(const CommandLine&) = nullptr;  // Gives the exit status. An error exits with 2.
};

// `arguments` starts with the command's name.
[[nodiscard]] int run_command(const Command& command, std::span<char*> arguments);

[[nodiscard]] Result<int> print_and_exit(std::string_view text, int status);

[[nodiscard]] Command ca_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command password_command();
[[nodiscard]] Command suggest_command();

}  // namespace srt
