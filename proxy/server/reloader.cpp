#include "proxy/server/reloader.hpp"

#include "proxy/io/off_loop.hpp"
#include "proxy/os/process.hpp"

namespace srt {
namespace {

using Built = Result<std::shared_ptr<const Configuration>>;

struct Reread {
  std::unique_ptr<Settings> settings;
  std::shared_ptr<certs::Roots> roots;
  std::set<std::string> files;
};

Result<Reread> read_again(const Reloader::Sources& sources, std::vector<std::string>& warnings) {
  const std::string& path = sources.settings_path;
  auto settings = read_settings_file(path, warnings);
  if (!settings) return failure_of(settings);
  if (sources.has_successor) sources.fixed.keep_listeners_in(*settings);
  Result<> fits = sources.fixed.admit(*settings);
  if (fits && sources.amendments) fits = sources.amendments->apply_to(*settings);
  if (!fits) return fail("{}: {}", path, fits.error().message);
  settings->listens_beyond_loopback = sources.listens_beyond_loopback;
  auto roots = sources.roots->read(certs::RootSources::Pace::ahead, warnings);
  if (!roots) return fail("--upstream-ca: {}", roots.error().message);
  std::set<std::string> files = files_of(path, *settings);
  return Reread{std::make_unique<Settings>(std::move(*settings)), std::move(*roots), std::move(files)};
}

// A lack of memory is then only another failure.
template <class T>
Task<Result<T>> try_off_loop(Loop& loop, std::move_only_function<Result<T>()> work) {
  return off_loop<Result<T>>(loop, [work = std::move(work)]() mutable {
    Result<T> result = fail("there is not enough memory");
    unless_out_of_memory([&] { result = work(); });
    return result;
  });
}

}  // namespace

Task<Result<>> Reloader::try_to_reload(std::set<std::string>& files, std::function<void()> on_success,
                                       Warnings warnings) {
  std::move_only_function<Result<Reread>()> read = [sources = sources_, warnings] {
    return read_again(sources, *warnings);
  };
  Result<Reread> reread = co_await try_off_loop(loop_, std::move(read));
  if (!reread) co_return failure_of(reread);
  files = std::move(reread->files);

  std::shared_ptr<const Configuration> previous = engine_.configuration();
  Surroundings surroundings = previous->compiler().surroundings();
  surroundings.roots = reread->roots->digest();
  std::move_only_function<Built()> build = [=, path = sources_.settings_path, settings = std::move(reread->settings)] {
    return build_configuration(path, std::move(*settings), surroundings, previous.get(), *warnings);
  };
  Fleet::Reload copying(fleet_);
  Built built = co_await try_off_loop(loop_, std::move(build));
  if (!built) co_return failure_of(built);
  co_await deciders_.start((*built)->compiler().deciders());
  on_success();
  copying.finish(*built);
  co_await engine_.follow(std::move(*built), reread->roots);

  // With many workloads, even to free them takes a while.
  auto forget = [previous = std::move(previous)]() mutable {
    previous.reset();
    release_free_memory();
  };
  queue_work(loop_, std::move(forget), [] {});
  co_return Result<>();
}

Task<bool> Reloader::reload(std::set<std::string>& files, std::function<void()> on_success) {
  const auto warnings = std::make_shared<std::vector<std::string>>();
  const Result<> outcome = co_await try_to_reload(files, std::move(on_success), warnings);
  for (const std::string& warning : *warnings) log_.say("warning: {}", warning);
  engine_.metrics().add(outcome ? Metrics::Counter::reloads_succeeded : Metrics::Counter::reloads_failed);
  engine_.metrics().set(Metrics::Gauge::last_reload_succeeded, outcome ? 1 : 0);
  if (outcome) {
    log_.say("reloaded {}", sources_.settings_path);
    co_return true;
  }
  for (const std::string_view line : split(outcome.error().message, '\n')) log_.say("{}", line);
  log_.say("reload failed; the policy stays as it was");
  co_return false;
}

Task<> Reloader::add_files_that_may_mend(std::set<std::string>& files) {
  using Files = Result<std::set<std::string>>;
  std::move_only_function<Files()> find = [path = sources_.settings_path, running = engine_.configuration()] {
    return Files(files_that_may_mend(path, *running));
  };
  Files found = co_await try_off_loop(loop_, std::move(find));
  if (found) files.merge(*found);
}

Task<> Reloader::follow_key_files() {
  while (true) {
    co_await sleep_for(loop_, 1s);
    bool any_changed = false;
    try {
      for (const std::shared_ptr<KeyFile>& file : engine_.configuration()->compiler().key_files()) {
        std::move_only_function<Result<bool>()> read = [file] { return file->read(/*insists=*/false); };
        const Result<bool> changed = co_await try_off_loop(loop_, std::move(read));
        if (!changed) log_.say("warning: {}; its earlier keys stay in use", changed.error().message);
        any_changed = any_changed || changed.value_or(false);
      }
    } catch (const std::bad_alloc&) {
      any_changed = true;
    }
    if (any_changed) co_await engine_.review_all();
  }
}

}  // namespace srt
