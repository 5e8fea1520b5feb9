#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common.hpp"

namespace srt {

namespace library {
struct Command;
}

struct CommandOptions {
  std::string id;         // For its violations, its questions and its allow list.
  std::string text;       // What to call it there, if not the command itself.
  std::string overrides;  // JSON or YAML: `filesystem`, `credentials`, `git` and `allowNestedUserNamespaces`.
  std::string directory;  // Where you will start it, if not here. Relative paths in the file rules begin there.
  std::string shell = "bash";
};

// A command that is ready to be run, any number of times. Keep it until the last run has exited.
class SRT_API SandboxedCommand {
 public:
  SandboxedCommand(SandboxedCommand&& other) noexcept;
  SandboxedCommand& operator=(SandboxedCommand&& other) noexcept;
  ~SandboxedCommand();

  [[nodiscard]] const std::vector<std::string>& argv() const;         // The first is an absolute path.
  [[nodiscard]] const std::vector<std::string>& environment() const;  // NAME=value
  [[nodiscard]] std::string shell_line() const;                       // The same words, quoted for a POSIX shell.
  [[nodiscard]] const std::vector<std::string>& warnings() const;     // What the overrides ask for in vain.

  // From now on, argv() and shell_line() give a sandbox that ends when this process does, however that comes about.
  // The line's also ends with the shell that runs it.
  void end_with_this_process();

 private:
  friend library::Access;
  explicit SandboxedCommand(std::unique_ptr<library::Command> command);

  std::unique_ptr<library::Command> command_;
};

}  // namespace srt
