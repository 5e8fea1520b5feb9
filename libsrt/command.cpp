#include "libsrt/command.hpp"

#include <srt/command.hpp>
#include <unistd.h>

namespace srt {
namespace {

// Single quotes protect every byte but themselves, and in no encoding is one of them part of another character.
std::string quoted_for_shell(const std::vector<std::string>& words) {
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

std::string SandboxedCommand::shell_line() const { return quoted_for_shell(command_->argv); }

const std::vector<std::string>& SandboxedCommand::warnings() const { return command_->warnings; }

}  // namespace srt
