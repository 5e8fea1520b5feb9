#include "proxy/server/reloader.hpp"

#include "proxy/io/off_loop.hpp"

namespace srt {
namespace {

struct Reread {
  std::shared_ptr<const Configuration> configuration;
  std::shared_ptr<certs::Roots> roots;
};

Result<Reread> read_again(const ReloadSources& sources, const Configuration::Inputs& inputs,
                          std::vector<std::string>& warnings) {
  const std::string& path = sources.settings_path;
  auto settings = read_settings_file(path, warnings);
  if (!settings) return failure_of(settings);
  if (const auto fits = sources.fixed.admit(*settings); !fits) return fail("{}: {}", path, fits.error().message);
  settings->listens_beyond_loopback = sources.listens_beyond_loopback;
  auto roots = sources.roots->read(certs::RootSources::Pace::ahead, warnings);
  if (!roots) return fail("--upstream-ca: {}", roots.error().message);
  auto configuration = build_configuration(path, *settings, inputs, warnings);
  if (!configuration) return failure_of(configuration);
  return Reread{std::move(*configuration), std::move(*roots)};
}

}  // namespace

Task<> reload(ReloadSources sources, Loop& loop, Engine& engine, Log& log) {
  const auto warnings = std::make_shared<std::vector<std::string>>();
  std::move_only_function<Result<Reread>()> work = [sources, inputs = engine.inputs(), warnings] {
    Result<Reread> read = fail("there is not enough memory");
    unless_out_of_memory([&] { read = read_again(sources, inputs, *warnings); });
    return read;
  };
  const Result<Reread> read = co_await off_loop(loop, std::move(work));
  for (const std::string& warning : *warnings) log.say("warning: {}", warning);
  if (read) co_await engine.follow(read->configuration, read->roots);
  engine.metrics().add(read ? Metrics::Counter::reloads_succeeded : Metrics::Counter::reloads_failed);
  engine.metrics().set(Metrics::Gauge::last_reload_succeeded, read ? 1 : 0);
  if (read) co_return log.say("reloaded {}", sources.settings_path);
  for (const std::string_view line : split(read.error().message, '\n')) log.say("{}", line);
  log.say("reload failed; the policy stays as it was");
}

}  // namespace srt
