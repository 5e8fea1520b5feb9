#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/flags.hpp"

// What the subcommands of our programs have in common.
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
  std::vector<std::string_view> repeatable;          // The names of the flags that may be given again.
  Result<int> (*run)(const CommandLine&) = nullptr;  // Gives the exit status.
};

// `arguments` starts with the command's name. Gives the exit status.
[[nodiscard]] Result<int> run_command(std::string_view program, const Command& command, std::span<char*> arguments);

// Of a file that may be far larger than memory. `-` is standard input.
[[nodiscard]] Result<> for_each_line(const std::string& path, const std::function<Result<>(std::string_view)>& take);

[[nodiscard]] Result<int> print_and_exit(std::string_view text, int status);

}  // namespace srt
