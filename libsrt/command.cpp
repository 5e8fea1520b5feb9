#include "libsrt/command.hpp"

#include <srt/command.hpp>
#include <unistd.h>

#include <span>

namespace srt {
namespace {

// Single quotes protect every byte but themselves, and in no encoding is one of them part of another character.
std::string quoted_for_shell(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) {
    line += line.empty() ? "'" : " '";
    for (const char c : word) c == '\'' ? line += R"('\'')" : line += c;
    line += '\'';
  }
  return line;
}

}  // namespace

SandboxedCommand::SandboxedCommand(std::unique_ptr<library::Command> command) : command_(std::move(command)) {}
SandboxedCommand::SandboxedCommand(SandboxedCommand&&) noexcept = default;
SandboxedCommand& SandboxedCommand::operator=(SandboxedCommand&&) noexcept = default;
SandboxedCommand::~SandboxedCommand() = default;

const std::vector<std::string>& SandboxedCommand::argv() const { return command_->argv; }

const std::vector<std::string>& SandboxedCommand::environment() const { return command_->environment; }

void SandboxedCommand::end_with_this_process() {
  std::vector<std::string>& argv = command_->argv;
  if (argv[1] != "--end-with") argv.insert(argv.begin() + 1, {"--end-with", std::to_string(::getpid())});
}

std::string SandboxedCommand::shell_line() const {
  const std::span argv(command_->argv);
  if (argv[1] != "--end-with") return quoted_for_shell(argv);
  // A shell may stay between us and the launcher, as dash does, and then it is the one that a timeout kills.
  return quoted_for_shell(argv.first(1)) + " --end-with $$ " + quoted_for_shell(argv.subspan(1));
}

const std::vector<std::string>& SandboxedCommand::warnings() const { return command_->warnings; }

}  // namespace srt
