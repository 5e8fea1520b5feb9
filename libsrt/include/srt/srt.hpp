#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "callbacks.hpp"
#include "command.hpp"
#include "common.hpp"
#include "config.hpp"
#include "violations.hpp"

// Runs commands in sandboxes that share one proxy. srt-library(3) is the manual.
namespace srt {

// Paths to use in place of the programs that were installed with the library.
struct SandboxPrograms {
  std::string launcher;
  std::string proxy;  // By default, the one beside the launcher.
};

// Whether refused writes are violations too. To see them slows every write call of a command.
enum class Monitor { network, network_and_writes };

struct DependencyReport {
  std::vector<std::string> errors;    // No command can run.
  std::vector<std::string> warnings;  // The sandbox does without.
};

// What holds for a path and all below it, up to the next rule.
struct FileRule {
  enum class Access { hidden, read_only, writable };

  std::string path;
  Access access = Access::hidden;
  std::string origin;  // The entry that decides it.
};

struct NetworkRules {
  std::vector<std::string> allowed_domains;
  std::vector<std::string> denied_domains;
};

// Any thread may call any member, from a callback too. Failures are thrown as SandboxError.
class SRT_API SandboxManager {
 public:
  explicit SandboxManager(SandboxPrograms programs = {});
  SandboxManager(SandboxManager&& other) noexcept;
  SandboxManager& operator=(SandboxManager&& other) noexcept;
  ~SandboxManager();

  // Starts the proxy, unless it is running, and returns warnings about the settings.
  std::vector<std::string> initialize(const SandboxConfig& config, Callbacks callbacks = {},
                                      Monitor monitor = Monitor::network);
  // Stops the proxy and releases every command. The violations stay.
  void reset() noexcept;
  [[nodiscard]] bool is_sandboxing_enabled() const;
  [[nodiscard]] bool is_proxy_running() const;  // The same, unless it has died.

  // Running commands get the new network rules. The warnings name what cannot change without a reset().
  std::vector<std::string> update_config(const SandboxConfig& config);
  [[nodiscard]] std::optional<SandboxConfig> config() const;

  // `command` is a script for the shell.
  [[nodiscard]] SandboxedCommand wrap(std::string_view command, const CommandOptions& options = {});

  // Further hosts for the commands with that id, which must have 22 characters or more.
  void register_allowed_domains(std::string_view id, const std::vector<std::string>& domains);
  void unregister_allowed_domains(std::string_view id);

  [[nodiscard]] SandboxViolationStore violations() const;
  // `text`, followed by the violations of that command if it has any.
  [[nodiscard]] std::string annotate_stderr(std::string_view id, std::string_view text) const;

  // As they would be for a command that started here and now.
  [[nodiscard]] std::vector<FileRule> file_rules() const;
  [[nodiscard]] NetworkRules network_rules() const;
  [[nodiscard]] std::vector<std::string> ineffective_patterns() const;

  [[nodiscard]] DependencyReport check_dependencies() const;
  [[nodiscard]] static bool is_supported_platform();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace srt
