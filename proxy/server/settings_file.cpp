#include "proxy/server/settings_file.hpp"

#include "base/remedy.hpp"
#include "policy/settings/load.hpp"

namespace srt {

Result<Settings> read_settings_file(const std::string& path, std::vector<std::string>& warnings) {
  auto loaded = load_settings(path, read_named_file, Program::proxy);
  if (!loaded) return failure_of(loaded);
  warnings.insert(warnings.end(), loaded->warnings.begin(), loaded->warnings.end());
  return std::move(loaded->settings);
}

Result<std::shared_ptr<const Configuration>> build_configuration(const std::string& path, const Settings& settings,
                                                                 const Configuration::Inputs& inputs,
                                                                 std::vector<std::string>& warnings) {
  std::vector<std::string> found;
  auto configuration = Configuration::build(settings, inputs, found);
  for (const std::string& warning : found) warnings.push_back(fmt::format("{}: {}", path, warning));
  if (!configuration) return fail("{}: {}", path, configuration.error().message);
  return configuration;
}

FixedSettings::FixedSettings(const Settings& settings) : has_workloads_(!settings.workloads.empty()) {
  for (const ListenerSettings& listener : settings.listeners) listeners_.emplace_back(listener.name, listener.address);
}

Result<> FixedSettings::admit(const Settings& next) const {
  const FixedSettings theirs(next);
  if (theirs.listeners_ != listeners_)
    return fail("listeners: their names, addresses and order change only with a restart");
  // Listeners that were opened to other machines on the strength of them would then admit anybody.
  if (has_workloads_ && !theirs.has_workloads_) return fail("workloads: doing without them takes a restart");
  return {};
}

}  // namespace srt
