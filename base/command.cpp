#include "base/command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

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

Result<> for_each_line(const std::string& path, const std::function<Result<>(std::string_view)>& take) {
  constexpr std::size_t max_line = 16 * mib;
  const Fd file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return with_remedy_for_reading(fail_errno("cannot open {}", path), path);
  std::string pending;
  std::array<char, 64 * kib> buffer;
  while (true) {
    const auto count = ::read(file.get(), buffer.data(), buffer.size());
    if (count < 0) return fail_errno("{}", path);
    for (std::string_view rest = count > 0 ? std::string_view(buffer.data(), count) : "\n"; !rest.empty();) {
      const bool ends = rest.contains('\n');
      pending += take_until(rest, '\n');
      if (auto taken = ends ? take(std::exchange(pending, {})) : Result<>(); !taken)
        return fail("{}: {}", path, taken.error().message);
    }
    if (count == 0) return {};
    if (pending.size() > max_line) return fail("{}: a line is over {} bytes, so this is not a log", path, max_line);
  }
}

Result<int> print_and_exit(std::string_view text, int status) {
  if (const auto written = write_all(STDOUT_FILENO, text); !written)
    return fail("cannot write: {}", written.error().message);
  return status;
}

}  // namespace srt
