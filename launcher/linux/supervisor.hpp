#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "launcher/linux/proxy_link.hpp"
#include "launcher/options.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

struct Launch {
  Plan plan;
  std::vector<std::string> command;
  json::Value network_settings;
  bool debug = false;
  std::optional<int> control_fd;
  Reporting reporting;
  std::map<std::string, std::vector<std::string>> ignore_violations;
};

// Runs the command in a sandbox, staying outside it. Returns its exit status once all is cleared away.
[[nodiscard]] Result<int> supervise(Launch launch, ProxyLink to_shared_proxy);

}  // namespace srt::launcher
