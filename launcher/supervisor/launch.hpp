#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Where refusals are reported, and as whose.
struct Reporting {
  std::optional<std::string> file;  // `-` is standard error.
  bool annotate = false;
  std::optional<std::string> command_id;
  std::optional<std::string> command_text;

  [[nodiscard]] bool wanted() const { return file || annotate; }
};

// All that the supervisor is to do.
struct Launch {
  Plan plan;
  std::vector<std::string> command;
  json::Value network_settings;
  bool debug = false;
  std::optional<int> control_fd;
  std::vector<int> end_with;               // Process ids.
  std::chrono::seconds time_to_approve{};  // Zero without --ask.
  std::string settings_file;               // Where srt-ctl saves an approval. It need not exist.
  bool masks_lack_hosts = false;
  bool expects_traffic = false;
  Reporting reporting;
  std::map<std::string, std::vector<std::string>> ignore_violations;
  bool has_secrets = false;  // The launcher has seen values that the command is not to.

  // An update must not wait while any of the sandbox runs, and a command can make the terminal stop its whole group.
  // Stopping the sandbox first would not do, since a timer can continue a process.
  [[nodiscard]] bool may_stop() const { return !control_fd; }

  [[nodiscard]] bool wants_violations() const { return reporting.wanted() || asks() || plan.proxy.wants_writes(); }
  [[nodiscard]] bool asks() const { return time_to_approve.count() > 0; }

  [[nodiscard]] std::string command_line() const {
    if (command.size() == 3 && command[0] == "bash" && command[1] == "-c") return command[2];
    std::string text;
    for (const std::string& word : command) text.append(&word == command.data() ? "" : " ").append(word);
    return text;
  }
};

}  // namespace srt::launcher
