#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "policy/settings/settings.hpp"
#include "proxy/tenancy/configuration.hpp"

namespace srt {

// Reads the proxy's settings, and builds a configuration from them. Both may block. Each line of an error or a warning
// names the file.
[[nodiscard]] Result<Settings> read_settings_file(const std::string& path, std::vector<std::string>& warnings);
[[nodiscard]] Result<std::shared_ptr<const Configuration>> build_configuration(const std::string& path,
                                                                               Settings settings,
                                                                               Surroundings surroundings,
                                                                               const Configuration* previous,
                                                                               std::vector<std::string>& warnings);

[[nodiscard]] std::string directory_of(const std::string& path);

// The settings file, and the certificates and keys that a reload reads with it.
[[nodiscard]] std::set<std::string> files_of(const std::string& path, const Settings& settings);

// The other files whose arrival or change could mend a reload that has failed. It may block.
[[nodiscard]] std::set<std::string> files_that_may_mend(const std::string& path, const Configuration& running);

// What a reload cannot change.
class FixedSettings {
 public:
  explicit FixedSettings(const Settings& settings);

  [[nodiscard]] Result<> admit(const Settings& next) const;
  // For a process whose successor may listen elsewhere.
  void keep_listeners_in(Settings& next) const;

 private:
  [[nodiscard]] bool has_same_listeners(const Settings& next) const;

  std::vector<ListenerSettings> listeners_;
  bool has_workloads_;
};

}  // namespace srt
