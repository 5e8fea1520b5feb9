#include <unistd.h>

#include <csignal>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/version.hpp"
#include "ctl/commands.hpp"
#include "policy/violation.hpp"

namespace {

constexpr int could_not = 2;

std::string usage(const std::vector<srt::Command>& commands) {
  std::string text =
      "Usage: srt-ctl COMMAND [OPTION]...\nControls your running sandboxes and the workloads of a running "
      "srt-proxy.\n\n";
  for (const srt::Command& command : commands)
    text += fmt::format("  {:11}{}\n", command.name, command.about.substr(0, command.about.find('\n')));
  return text + "\nEach command takes --help. The manual is srt-ctl(1).\n";
}

srt::Result<int> run(std::span<char*> arguments) {
  std::vector<srt::Command> commands = srt::ctl::sandbox_commands();
  commands.insert(commands.end(), {srt::ctl::approve_command(), srt::ctl::suggest_command()});
  std::ranges::move(srt::ctl::workload_commands(), std::back_inserter(commands));
  std::ranges::move(srt::ctl::token_commands(), std::back_inserter(commands));
  const std::string_view first = arguments.size() > 1 ? arguments[1] : "";
  if (first == "--help" || first == "-h") return srt::print_and_exit(usage(commands), 0);
  if (first == "--version") return srt::print_and_exit(fmt::format("srt-ctl {}\n", srt::version), 0);
  const auto command = std::ranges::find(commands, first, &srt::Command::name);
  if (command == commands.end()) return srt::fail("the first argument must be a command\ntry srt-ctl --help");
  return srt::run_command("srt-ctl", *command, arguments.subspan(1));
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  const srt::Result<int> status = run({argv, argv + argc});
  if (status) return *status;
  for (const std::string_view line : srt::split(status.error().message, '\n')) {
    std::ignore = srt::write_all(STDERR_FILENO, fmt::format("srt-ctl: {}\n", srt::without_controls(line)));
  }
  return status.error().code == srt::ctl::refused_by_peer ? 1 : could_not;
}
