#include "proxy/server/reloader.hpp"

#include "proxy/io/in_thread.hpp"

namespace srt {

Task<> Reloader::reload() {
  std::vector<std::string> warnings;
  const Directory::Materials materials = engine_.materials();
  const std::function<Result<Built>()> work = [&] { return build(materials, warnings); };
  Result<Built> built = co_await in_thread(loop_, work);

  for (const std::string& warning : warnings) log_.say("warning: {}", warning);
  if (built) co_await engine_.follow(built->directory, built->roots);
  engine_.metrics().count_reload(built.has_value());
  if (built) co_return log_.say("reloaded {}", path_);
  for (const std::string_view line : split(built.error().message, '\n')) log_.say("{}", line);
  log_.say("reload failed; the policy stays as it was");
}

Result<Reloader::Built> Reloader::build(const Directory::Materials& materials,
                                        std::vector<std::string>& warnings) const {
  auto settings = read_settings_file(path_, warnings);
  if (!settings) return failure_of(settings);
  if (const auto fits = fixed_.admit(*settings); !fits) return fail("{}: {}", path_, fits.error().message);
  settings->listens_beyond_loopback = listens_beyond_loopback_;
  auto roots = root_sources_.read(certs::RootSources::Pace::ahead, warnings);
  if (!roots) return fail("--upstream-ca: {}", roots.error().message);
  auto directory = build_directory(path_, *settings, materials, warnings);
  if (!directory) return failure_of(directory);
  return Built{std::move(*directory), std::move(*roots)};
}

}  // namespace srt
