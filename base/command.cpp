#include "base/command.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/fd.hpp"

namespace srt {
namespace {

std::string usage_of(std::string_view program, const Command& command) {
  std::string text = fmt::format("Usage: {} {}", program, command.name);
  for (const std::string_view part : {command.synopsis, command.operand}) {
    if (!part.empty()) text.append(" ").append(part);
  }
  return text;
}

std::string help_of(std::string_view program, const Command& command) {
  std::vector<Flag> flags = command.flags;
  flags.push_back({"help", "", "print this and exit", 'h'});
  return fmt::format("{}\n{}\n{}", usage_of(program, command), command.about, help_for(flags));
}

Result<CommandLine> parse(const Command& command, std::span<char*> arguments) {
  CommandLine line;
  bool lacks_operand = !command.operand.empty();
  for (FlagReader reader(arguments, command.flags); !reader.at_end();) {
    auto item = reader.next();
    if (!item) return failure_of(item);
    if (item->flag) {
      const std::string_view name = command.flags[*item->flag].name;
      if (line.option(name) != nullptr && std::ranges::count(command.repeatable, name) == 0)
        return fail("--{} may be given only once", name);
      line.options.emplace(name, item->value);
    } else if (std::exchange(lacks_operand, false)) {
      line.operand = item->value;
    } else {
      return fail("unexpected argument {}", item->value);
    }
  }
  if (lacks_operand) return fail("{} is missing", command.operand);
  return line;
}

}  // namespace

const std::string* CommandLine::option(std::string_view name) const {
  const auto found = options.find(name);
  return found != options.end() ? &found->second : nullptr;
}

Result<int> run_command(std::string_view program, const Command& command, std::span<char*> arguments) {
  const auto asks_for_help = [](std::string_view word) { return word == "--help" || word == "-h"; };
  if (std::ranges::any_of(arguments, asks_for_help)) return print_and_exit(help_of(program, command), 0);
  const auto line = parse(command, arguments);
  if (!line) {
    return fail("{0}: {1}\n{2}\ntry {3} {0} --help", command.name, line.error().message, usage_of(program, command),
                program);
  }
  return command.run(*line);
}

Result<int> print_and_exit(std::string_view text, int status) {
  if (const auto written = write_all(STDOUT_FILENO, text); !written)
    return fail("cannot write: {}", written.error().message);
  return status;
}

}  // namespace srt
