#include "proxy/server/reloader.hpp"

#include "proxy/io/in_thread.hpp"

namespace srt {

Task<> Reloader::reload() {
  std::vector<std::string> warnings;
  const Directory::Materials materials = engine_.materials();
  const std::function<Built()> work = [&] { return build(materials, warnings); };
  Built directory = co_await in_thread(loop_, work);

  for (const std::string& warning : warnings) log_.say("warning: {}", warning);
  if (directory) co_await engine_.follow(*directory);
  engine_.metrics().count_reload(directory.has_value());
  if (directory) co_return log_.say("reloaded {}", path_);
  for (const std::string_view line : split(directory.error().message, '\n')) log_.say("{}", line);
  log_.say("reload failed; the policy stays as it was");
}

Reloader::Built Reloader::build(const Directory::Materials& materials, std::vector<std::string>& warnings) const {
  auto settings = read_settings_file(path_, warnings);
  if (!settings) return failure_of(settings);
  if (const auto fits = fixed_.admit(*settings); !fits) return fail("{}: {}", path_, fits.error().message);
  return build_directory(path_, *settings, materials, warnings);
}

}  // namespace srt
