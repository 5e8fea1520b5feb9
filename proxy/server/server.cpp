#include "proxy/server/server.hpp"

#include <fcntl.h>
#include <sched.h>

#include <csignal>

#include "proxy/control/host_link.hpp"
#include "proxy/io/signal.hpp"
#include "proxy/observe/memory_report.hpp"
#include "proxy/server/confinement.hpp"
#include "proxy/server/decider_mode.hpp"
#include "proxy/server/listener_set.hpp"
#include "proxy/server/reloader.hpp"
#include "proxy/server/shutdown.hpp"

namespace srt {
namespace {

using Governed = Result<std::shared_ptr<const Directory>>;
using Stopped = Result<std::string>;  // Says why.

void announce_warnings(std::vector<std::string>& warnings) {
  for (const std::string& warning : std::exchange(warnings, {})) Log::announce("warning: {}", warning);
}

// No rule depends on it, so a kernel that cannot do it is no reason to stop.
void confine() {
  if (const Result<> confined = confine_this_process(); !confined) {
    Log::announce("warning: {}", confined.error().message);
  }
}

std::size_t worker_count(const Options& options) {
  if (options.attach_fd || options.host_fd) return 1;
  if (options.workers) return *options.workers;
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// The life of the process: get a policy, serve, and stop.
class Server {
 public:
  Server(Loop& loop, const Options& options, Log& log, AuditLog* audit, certs::RootSources& root_sources,
         std::shared_ptr<certs::Roots> roots, ListenerSet inherited)
      : loop_(loop),
        options_(options),
        log_(log),
        audit_(audit),
        root_sources_(root_sources),
        listeners_(std::move(inherited)),
        engine_(loop, worker_count(options), log, audit, std::move(roots)) {
    watchers_.spawn(shutdown_.begin_on_sigterm());
    watchers_.spawn(report_memory(loop, log));
    if (options.lifeline_fd) watchers_.spawn(shutdown_.begin_at_end_of(Fd(*options.lifeline_fd)));
    if (options.host_fd) host_.emplace(loop, Fd(*options.host_fd));
    if (options.settings && !options.has_decider()) hang_up_.emplace(loop, SIGHUP);
  }

  Task<Stopped> run() {
    Governed directory = co_await race(loop_, stopped_early(), obtain_directory());
    Result<> started = directory ? start(std::move(*directory)) : failure_of(directory);
    if (host_) co_await host_->confirm(started);
    if (!started) co_return failure_of(started);
    watch_for_changes();
    systemd::notify_ready();
    const std::string why = co_await shutdown_.beginning();
    systemd::notify_stopping();
    if (decider_) decider_->link().close(why);
    co_await engine_.drain();
    co_return why;
  }

  // For a launcher, until it lets go.
  Task<Stopped> run_attached() {
    confine();
    Governed directory = directory_from({}, nullptr);
    if (!directory) co_return failure_of(directory);
    if (auto started = engine_.start({*directory}); !started) co_return failure_of(started);
    co_return co_await race(loop_, until_let_go(), until_stopped());
  }

 private:
  Task<Governed> obtain_directory() {
    std::vector<std::string> warnings;
    Result<Settings> settings = options_.settings ? read_settings_file(*options_.settings, warnings) : Settings();
    if (host_) settings = co_await host_->receive_settings();
    announce_warnings(warnings);
    if (!settings) co_return failure_of(settings);
    settings->listens_beyond_loopback = listeners_.reaches_beyond_loopback(options_);
    named_listeners_ = settings->listeners;
    has_workloads_ = !settings->workloads.empty();
    if (!options_.has_decider()) {
      if (options_.settings) reloader_.emplace(loop_, engine_, log_, root_sources_, *options_.settings, *settings);
      co_return directory_from(*settings, nullptr);
    }
    auto started = DeciderMode::start(loop_, engine_.metrics(), options_, options_.settings ? &*settings : nullptr);
    if (!started) co_return failure_of(started);
    decider_ = std::move(*started);
    Result<std::shared_ptr<Workload>> workload = co_await decider_->workload();
    if (!workload) co_return failure_of(workload);
    co_return directory_from(*settings, *workload);
  }

  Governed directory_from(const Settings& settings, std::shared_ptr<Workload> ready_made) {
    Directory::Materials materials = engine_.materials();
    materials.ready_made = std::move(ready_made);
    std::vector<std::string> warnings;
    Governed directory =
        build_directory(options_.settings.value_or("the host's settings"), settings, materials, warnings);
    announce_warnings(warnings);
    return directory;
  }

  Result<> start(std::shared_ptr<const Directory> directory) {
    confine();  // Only now, since the decider was ours to start.
    if (auto opened = listeners_.open(options_, named_listeners_, has_workloads_); !opened) return opened;
    auto started = engine_.start({.directory = std::move(directory),
                                  .own_listeners = listeners_.endpoints(),
                                  .dialect = decider_ ? decider_->dialect() : Dialect(),
                                  .decider = decider_ ? &decider_->link() : nullptr,
                                  .host = host_ ? &*host_ : nullptr});
    if (started) accept_and_announce();
    return started;
  }

  void accept_and_announce() {
    for (Listener& listener : listeners_.for_metrics()) engine_.serve_metrics_on(listener);
    for (auto& [listener, door] : listeners_.for_clients()) engine_.accept(listener, door);
    for (const Listener& listener : listeners_.for_metrics()) Log::announce("metrics on {}", listener.name);
    for (const auto& [listener, door] : listeners_.for_clients()) Log::announce("serving {}", listener.name);
    for (Listener& listener : listeners_.for_launchers()) {
      engine_.accept_launchers(listener);
      Log::announce("serving {}", listener.name);
    }
  }

  void watch_for_changes() {
    if (decider_) watchers_.spawn(shutdown_.begin_after(decider_->link().death()));
    if (host_) watchers_.spawn(shutdown_.begin_after(host_->serve(std::bind_front(&Engine::update_policy, &engine_))));
    if (reloader_) watchers_.spawn(answer_hang_ups());
  }

  Task<> answer_hang_ups() {
    while (true) {
      co_await hang_up_->arrival();
      if (shutdown_.begun()) co_return;
      systemd::notify_reloading();
      const Result<> reopened = audit_ != nullptr ? audit_->reopen() : Result<>();
      if (!reopened) log_.say("{}", reopened.error().message);
      co_await reloader_->reload();
      if (!shutdown_.begun()) systemd::notify_ready();
    }
  }

  Task<Governed> stopped_early() {
    const std::string why = co_await shutdown_.beginning();
    co_return fail("stopped before serving ({})", why);
  }

  Task<Stopped> until_stopped() { co_return co_await shutdown_.beginning(); }

  Task<Stopped> until_let_go() {
    Result<> served = co_await engine_.attend(Fd(*options_.attach_fd));
    if (!served) co_return failure_of(served);
    co_return "the launcher let go";
  }

  Loop& loop_;
  const Options& options_;
  Log& log_;
  AuditLog* audit_;
  certs::RootSources& root_sources_;
  Shutdown shutdown_{loop_};
  std::optional<Signal> hang_up_;
  std::vector<ListenerSettings> named_listeners_;
  bool has_workloads_ = false;
  ListenerSet listeners_;
  std::unique_ptr<DeciderMode> decider_;
  std::optional<HostLink> host_;
  Engine engine_;
  std::optional<Reloader> reloader_;
  JobSet watchers_{loop_};
};

Stopped serve(const Options& options, Log& log) {
  // Before we open any descriptor, which could take the number of one that is missing.
  for (const auto& fd : {options.attach_fd, options.host_fd, options.decider_fd, options.decider_in,
                         options.decider_out, options.lifeline_fd, options.ca_fd}) {
    if (fd && ::fcntl(*fd, F_GETFD) < 0) return fail("descriptor {} is not open", *fd);
  }
  auto inherited = ListenerSet::inherit(options);
  if (!inherited) return failure_of(inherited);

  std::vector<std::string> warnings;
  using Pace = certs::RootSources::Pace;
  certs::RootSources root_sources(options.upstream_cas);
  auto roots = root_sources.read(options.attach_fd ? Pace::on_demand : Pace::ahead, warnings);
  if (!roots) return fail("--upstream-ca: {}", roots.error().message);
  announce_warnings(warnings);
  auto audit = options.audit_log ? AuditLog::open(*options.audit_log) : nullptr;
  if (!audit) return failure_of(audit);

  auto loop = Loop::create();
  if (!loop) return failure_of(loop);
  Server server(**loop, options, log, audit->get(), root_sources, std::move(*roots), std::move(*inherited));
  return (*loop)->run_until_done(options.attach_fd ? server.run_attached() : server.run());
}

}  // namespace

Result<> run_server(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // An audit log at its size limit is only another write that fails.
  Log log(options.debug);
  auto why_stopped = serve(options, log);
  if (!why_stopped) return failure_of(why_stopped);
  if (!options.attach_fd) log.say("stopped ({})", *why_stopped);
  return {};
}

}  // namespace srt
