#pragma once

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
  Reporting reporting;
  std::map<std::string, std::vector<std::string>> ignore_violations;
  bool has_secrets = false;  // The launcher has seen values that the command is not to.

  // An update must not wait while any of the sandbox runs, and a command can make the terminal stop its whole group.
  // Stopping the sandbox first would not do, since a timer can continue a process.
  [[nodiscard]] bool may_stop() const { return !control_fd; }

  [[nodiscard]] bool wants_violations() const { return reporting.wanted() || plan.proxy.wants_writes(); }
};

}  // namespace srt::launcher
