#include "proxy/commands/command.hpp"

#include <getopt.h>

#include <algorithm>

#include "base/text.hpp"
#include "proxy/observe/log.hpp"

namespace srt {
namespace {

constexpr int misused = 2;
constexpr int first_code = 256;

Result<CommandLine> parse(const Command& command, std::span<char*> arguments) {
  std::vector<std::string> names;
  std::vector<option> table;
  names.reserve(command.options.size());
  for (const std::string_view spec : command.options) {
    names.emplace_back(spec.substr(0, spec.find('=')));
    const int code = first_code + static_cast<int>(table.size());
    table.push_back({names.back().c_str(), spec.contains('=') ? required_argument : no_argument, nullptr, code});
  }
  table.push_back({});

  CommandLine line;
  optind = 0;
  for (int code = 0; code != -1;) {
    code = getopt_long(static_cast<int>(arguments.size()), arguments.data(), ":", table.data(), nullptr);
    std::string_view word = arguments[optind - 1];
    if (code == ':') return fail("{} needs an argument", word);
    if (code == '?')
      return fail("unknown option {}", optopt > 0 && optopt < first_code ? std::string{'-', static_cast<char>(optopt)}
                                                                         : take_until(word, '='));
    if (code < first_code) continue;
    const std::string& name = names[code - first_code];
    if (line.option(name) && !command.options[code - first_code].ends_with('*'))
      return fail("--{} may be given only once", name);
    line.options.emplace(name, optarg != nullptr ? optarg : "");
  }
  line.operands.assign(arguments.begin() + optind, arguments.end());
  if (line.operands.size() > command.operands) return fail("unexpected argument {}", line.operands[command.operands]);
  if (line.operands.size() < command.operands) return fail("an argument is missing");
  return line;
}

Result<int> run(const Command& command, std::span<char*> arguments) {
  const auto asks_for_help = [](std::string_view word) { return word == "--help" || word == "-h"; };
  if (std::ranges::any_of(arguments, asks_for_help)) return print_and_exit(command.usage, 0);
  const auto line = parse(command, arguments);
  if (!line) return fail("{0}: {1}\ntry srt-proxy {0} --help", command.name, line.error().message);
  return command.run(*line);
}

}  // namespace

const std::string* CommandLine::option(std::string_view name) const {
  const auto found = options.find(name);
  return found != options.end() ? &found->second : nullptr;
}

int run_command(const Command& command, std::span<char*> arguments) {
  const Result<int> status = run(command, arguments);
  if (!status) Log::announce_error(status.error());
  return status.value_or(misused);
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) Log::announce("warning: {}", warning);
}

Result<int> print_and_exit(std::string_view text, int status) {
  if (const auto written = write_all(STDOUT_FILENO, text); !written)
    return fail("cannot write: {}", written.error().message);
  return status;
}

}  // namespace srt
