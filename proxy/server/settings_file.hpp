#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policy/settings/settings.hpp"
#include "proxy/tenancy/configuration.hpp"

namespace srt {

// Reads the proxy's settings, and builds a configuration from them. Both may block. Each line of an error or a warning
// names the file.
[[nodiscard]] Result<Settings> read_settings_file(const std::string& path, std::vector<std::string>& warnings);
[[nodiscard]] Result<std::shared_ptr<const Configuration>> build_configuration(const std::string& path,
                                                                               const Settings& settings,
                                                                               const Configuration::Inputs& inputs,
                                                                               std::vector<std::string>& warnings);

// What a reload cannot change.
class FixedSettings {
 public:
  explicit FixedSettings(const Settings& settings);

  [[nodiscard]] Result<> admit(const Settings& next) const;

 private:
  std::vector<std::pair<std::string, std::string>> listeners_;  // Names and addresses.
  bool has_workloads_;
};

}  // namespace srt
