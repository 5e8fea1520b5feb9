#include "proxy/server/server.hpp"

#include <fcntl.h>
#include <uv.h>

#include <csignal>

#include "proxy/attach/embedder_link.hpp"
#include "proxy/io/off_loop.hpp"
#include "proxy/io/signal.hpp"
#include "proxy/os/process.hpp"
#include "proxy/record/process_metrics.hpp"
#include "proxy/server/decider_mode.hpp"
#include "proxy/server/listener_set.hpp"
#include "proxy/server/reloader.hpp"
#include "proxy/server/shutdown.hpp"

namespace srt {
namespace {

using Governed = Result<std::shared_ptr<const Configuration>>;
using Stopped = Result<std::string>;  // Says why.

// No rule depends on it, so a kernel that cannot do it is no reason to stop.
void confine() {
  if (const Result<> confined = confine_this_process(); !confined) {
    Log::announce("warning: {}", confined.error().message);
  }
}

std::size_t worker_count(const Options& options) {
  if (options.attach_fd || options.host_fd) return 1;
  return options.workers ? *options.workers : uv_available_parallelism();
}

// The life of the process: get a policy, serve, and stop.
class Server {
 public:
  Server(Loop& loop, const Options& options, Log& log, AuditLog* audit,
         std::shared_ptr<certs::RootSources> root_sources, std::shared_ptr<certs::Roots> roots, ListenerSet inherited)
      : loop_(loop),
        options_(options),
        log_(log),
        audit_(audit),
        root_sources_(std::move(root_sources)),
        listeners_(std::move(inherited)),
        engine_(loop, worker_count(options), log, audit, std::move(roots)) {
    watchers_.spawn(report_memory(loop, log));
    if (audit != nullptr) watchers_.spawn(report_lost_audit_lines());
    if (options.lifeline_fd) shutdown_.begin_at_end_of(Fd(*options.lifeline_fd));
    if (options.host_fd) embedder_.emplace(loop, Fd(*options.host_fd));
    if (options.settings && !options.has_decider()) hang_up_.emplace(loop, SIGHUP);
  }

  Task<Stopped> run() {
    Governed configuration = co_await race(loop_, stopped_early(), obtain_configuration());
    Result<> started = configuration ? start(std::move(*configuration)) : failure_of(configuration);
    if (embedder_) co_await embedder_->confirm(started);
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
    Governed configuration = configuration_from({}, nullptr);
    if (!configuration) co_return failure_of(configuration);
    Result<> started = engine_.start({*configuration});
    if (started) started = start_work_queue(loop_, /*check=*/false);  // Its launcher is waiting.
    if (!started) co_return failure_of(started);
    co_return co_await race(loop_, until_let_go(), until_stopped());
  }

 private:
  Task<Governed> obtain_configuration() {
    std::vector<std::string> warnings;
    Result<Settings> settings = options_.settings ? read_settings_file(*options_.settings, warnings) : Settings();
    if (embedder_) settings = co_await embedder_->receive_settings();
    Log::announce_warnings(warnings);
    if (!settings) co_return failure_of(settings);
    settings->listens_beyond_loopback = listeners_.reaches_beyond_loopback(options_);
    named_listeners_ = settings->listeners;
    has_workloads_ = !settings->workloads.empty();
    if (!options_.has_decider()) {
      if (options_.settings)
        reload_sources_.emplace(*options_.settings, root_sources_, FixedSettings(*settings),
                                settings->listens_beyond_loopback);
      co_return configuration_from(*settings, nullptr);
    }
    auto started = DeciderMode::start(loop_, engine_.metrics(), options_, options_.settings ? &*settings : nullptr);
    if (!started) co_return failure_of(started);
    decider_ = std::move(*started);
    Result<std::shared_ptr<Workload>> workload = co_await decider_->workload();
    if (!workload) co_return failure_of(workload);
    co_return configuration_from(*settings, *workload);
  }

  Governed configuration_from(const Settings& settings, std::shared_ptr<Workload> ready_made) {
    Configuration::Inputs inputs = engine_.inputs();
    inputs.ready_made = std::move(ready_made);
    std::vector<std::string> warnings;
    Governed configuration =
        build_configuration(options_.settings.value_or("the host's settings"), settings, inputs, warnings);
    Log::announce_warnings(warnings);
    return configuration;
  }

  Result<> start(std::shared_ptr<const Configuration> configuration) {
    confine();  // Only now, since the decider was ours to start.
    if (auto opened = listeners_.open(options_, named_listeners_, has_workloads_); !opened) return opened;
    auto started = engine_.start({.configuration = std::move(configuration),
                                  .own_listeners = listeners_.endpoints(),
                                  .dialect = decider_ ? decider_->dialect() : Dialect(),
                                  .parent_token = decider_ ? decider_->parent_token() : nullptr,
                                  .decider = decider_ ? &decider_->link() : nullptr,
                                  .embedder = embedder_ ? &*embedder_ : nullptr});
    if (started) started = start_work_queue(loop_, /*check=*/true);
    log_.start();
    if (started) accept_and_announce();
    return started;
  }

  void accept_and_announce() {
    for (Listener& listener : listeners_.for_metrics()) engine_.serve_metrics_on(listener);
    for (auto& [listener, number] : listeners_.for_clients()) engine_.accept(listener, number);
    for (const Listener& listener : listeners_.for_metrics()) Log::announce("metrics on {}", listener.name);
    for (const auto& [listener, number] : listeners_.for_clients()) Log::announce("serving {}", listener.name);
    for (Listener& listener : listeners_.for_launchers()) {
      engine_.accept_launchers(listener);
      Log::announce("serving {}", listener.name);
    }
  }

  void watch_for_changes() {
    if (decider_) shutdown_.begin_after(decider_->link().death());
    if (embedder_) shutdown_.begin_after(embedder_->serve(std::bind_front(&Engine::update_policy, &engine_)));
    if (reload_sources_) watchers_.spawn(answer_hang_ups());
  }

  Task<> answer_hang_ups() {
    while (true) {
      co_await hang_up_->arrival();
      if (shutdown_.begun()) co_return;
      systemd::notify_reloading();
      if (audit_ != nullptr) co_await reopen_audit_log();
      co_await reload(*reload_sources_, loop_, engine_, log_);
      if (!shutdown_.begun()) systemd::notify_ready();
    }
  }

  Task<> reopen_audit_log() {
    std::move_only_function<Result<Fd>()> open = [path = *options_.audit_log] { return AuditLog::open_file(path); };
    Result<Fd> file = co_await off_loop(loop_, std::move(open));
    if (!file) co_return log_.say("{}", file.error().message);
    audit_->switch_to(std::move(*file));
  }

  Task<> report_lost_audit_lines() {
    for (Timer pause(loop_); true;) {
      pause.start(audit_->report_losses() ? 30s : 1s);
      co_await next(pause);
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
  std::shared_ptr<certs::RootSources> root_sources_;

  std::optional<Signal> hang_up_;
  std::vector<ListenerSettings> named_listeners_;
  bool has_workloads_ = false;
  ListenerSet listeners_;
  std::unique_ptr<DeciderMode> decider_;
  std::optional<EmbedderLink> embedder_;
  Engine engine_;
  std::optional<ReloadSources> reload_sources_;
  Shutdown shutdown_{loop_};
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
  const auto root_sources = std::make_shared<certs::RootSources>(options.upstream_cas);
  auto roots = root_sources->read(options.attach_fd ? Pace::on_demand : Pace::ahead, warnings);
  if (!roots) return fail("--upstream-ca: {}", roots.error().message);
  Log::announce_warnings(warnings);
  auto audit = options.audit_log ? AuditLog::open(*options.audit_log, log) : nullptr;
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
