#include "proxy/server/server.hpp"

#include <fcntl.h>
#include <uv.h>

#include <csignal>

#include "proxy/attach/embedder_link.hpp"
#include "proxy/io/off_loop.hpp"
#include "proxy/io/signal.hpp"
#include "proxy/os/process.hpp"
#include "proxy/os/process_one.hpp"
#include "proxy/record/process_metrics.hpp"
#include "proxy/server/operations.hpp"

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
  return options.workers ? *options.workers
                         : std::min<std::size_t>(uv_available_parallelism(), cpu_quota().value_or(SIZE_MAX));
}

// What is there before the loop is.
struct Beginnings {
  std::chrono::system_clock::time_point time = std::chrono::system_clock::now();
  Fd to_predecessor;
  ListenerSet listeners;
  std::unique_ptr<Spawner> spawner;  // With a settings file.
  std::shared_ptr<certs::RootSources> root_sources;
  std::shared_ptr<certs::Roots> roots;
  std::unique_ptr<AuditLog> audit;
};

// The life of the process: get a policy, serve, and stop.
class Server {
 public:
  Server(Loop& loop, const Options& options, Log& log, Beginnings& beginnings)
      : loop_(loop),
        options_(options),
        log_(log),
        beginnings_(beginnings),
        engine_(loop, worker_count(options), log, beginnings.audit.get(), beginnings.roots) {
    watchers_.spawn(report_memory(loop, log));
    if (beginnings.audit) watchers_.spawn(report_lost_audit_lines());
    if (options.lifeline_fd) shutdown_.begin_at_end_of(Fd(*options.lifeline_fd));
    if (options.host_fd) embedder_.emplace(loop, Fd(*options.host_fd));
    if (beginnings.to_predecessor) predecessor_.emplace(loop, std::move(beginnings.to_predecessor));
    if (options.settings) hang_up_.emplace(loop, SIGHUP);
    if (options.settings) upgrade_.emplace(loop, SIGUSR2);
  }

  Task<Stopped> run() {
    Result<> started = co_await race(loop_, stopped_early(), prepare());
    if (started) accept_and_announce();
    if (embedder_) co_await embedder_->confirm(started);
    if (!started) co_return failure_of(started);

    if (decider_) shutdown_.begin_after(decider_->link().death());
    if (embedder_) shutdown_.begin_after(embedder_->serve(std::bind_front(&Engine::update_policy, &engine_)));
    predecessor_ ? predecessor_->announce_serving() : systemd::notify_ready();
    const std::string why = co_await shutdown_.beginning();
    if (!operations_ || !operations_->has_successor()) systemd::notify_stopping();
    if (decider_) decider_->link().close(why);
    co_await stop();
    co_return why;
  }

  // For a launcher, until it lets go.
  Task<Stopped> run_attached() {
    confine();
    Governed configuration = configuration_from({}, {engine_.default_limits()});
    if (!configuration) co_return failure_of(configuration);
    Result<> started = engine_.start({*configuration});
    if (started) started = start_work_queue(loop_, /*check=*/false);  // Its launcher is waiting.
    if (!started) co_return failure_of(started);
    co_return co_await race(loop_, until_let_go(), until_stopped());
  }

 private:
  // An embedder that lets go means its commands to have no network, and waits for us.
  Task<> stop() {
    if (embedder_) return engine_.halt();
    return operations_ ? operations_->stop() : engine_.drain();
  }

  Task<Result<>> prepare() {
    Result<Predecessor::Legacy> legacy;
    if (predecessor_) legacy = co_await predecessor_->receive_listeners(listeners_);
    if (!legacy) co_return failure_of(legacy);
    engine_.recorder().number_connections_from(legacy->first_connection);
    Surroundings surroundings{.defaults = engine_.default_limits(),
                              .roots = std::exchange(beginnings_.roots, nullptr)->digest(),
                              .has_admin_api = options_.admin_socket.has_value(),
                              .drains_long = options_.settings && !options_.has_decider(),
                              .authority = std::move(legacy->authority)};
    Result<Settings> settings = co_await obtain_settings(surroundings);
    if (!settings) co_return failure_of(settings);
    std::set<std::string> files = options_.settings ? files_of(*options_.settings, *settings) : std::set<std::string>();
    Governed configuration = configuration_from(std::move(*settings), std::move(surroundings));
    Result<> started = configuration ? start(*configuration) : failure_of(configuration);
    if (!started || !options_.settings) co_return started;
    start_operations(std::move(files));
    started = co_await operations_->prepare();
    release_free_memory();
    co_return started;
  }

  Task<Result<Settings>> obtain_settings(Surroundings& surroundings) {
    std::vector<std::string> warnings;
    Result<Settings> settings = options_.settings ? read_settings_file(*options_.settings, warnings) : Settings();
    if (embedder_) settings = co_await embedder_->receive_settings();
    Log::announce_warnings(warnings);
    if (!settings) co_return settings;
    settings->listens_beyond_loopback = listeners_.reaches_beyond_loopback(options_);
    if (!options_.has_decider()) co_return settings;

    auto started = DeciderMode::start(loop_, engine_.metrics(), options_, *settings, surroundings);
    if (!started) co_return failure_of(started);
    decider_ = std::move(*started);
    Result<> greeted = co_await decider_->await_hello(*settings);
    if (!greeted) co_return failure_of(greeted);
    co_return settings;
  }

  Governed configuration_from(Settings settings, Surroundings surroundings) {
    std::vector<std::string> warnings;
    Governed configuration = build_configuration(options_.settings.value_or("the embedder's settings"),
                                                 std::move(settings), std::move(surroundings), nullptr, warnings);
    Log::announce_warnings(warnings);
    return configuration;
  }

  Result<> start(const std::shared_ptr<const Configuration>& configuration) {
    confine();  // Only now, since the decider was ours to start.
    const Settings& settings = configuration->compiler().settings();
    if (auto opened = listeners_.open(options_, settings.listeners, settings.has_workloads); !opened) return opened;
    auto started = engine_.start({configuration, listeners_.endpoints(), decider_ ? decider_->parent_token() : nullptr,
                                  embedder_ ? &*embedder_ : nullptr});
    if (started) started = start_work_queue(loop_, /*check=*/true);
    log_.start();
    return started;
  }

  void start_operations(std::set<std::string> files) {
    const Settings& settings = engine_.configuration()->compiler().settings();
    const Operations::Parts parts{loop_,
                                  options_,
                                  log_,
                                  beginnings_.audit.get(),
                                  engine_,
                                  listeners_,
                                  *beginnings_.spawner,
                                  shutdown_,
                                  predecessor_ ? &*predecessor_ : nullptr,
                                  *hang_up_,
                                  *upgrade_};
    Reloader::Sources sources{*options_.settings, beginnings_.root_sources, FixedSettings(settings),
                              settings.listens_beyond_loopback};
    if (decider_) sources.amendments = decider_->amendments();
    operations_.emplace(parts, std::move(sources), std::move(files), beginnings_.time);
  }

  void accept_and_announce() {
    listeners_.own_files(true);
    for (Listener& listener : listeners_.for_metrics()) engine_.serve_metrics_on(listener);
    for (auto& [listener, number] : listeners_.for_clients()) engine_.accept(listener, number);
    if (operations_) operations_->begin();
    for (const Listener& listener : listeners_.for_metrics()) Log::announce("metrics on {}", listener.name);
    for (const auto& [listener, number] : listeners_.for_administrators())
      Log::announce("admin API on {}", listener.name);
    for (const auto& [listener, number] : listeners_.for_clients()) Log::announce("serving {}", listener.name);
    for (GatewayPorts::Port& port : listeners_.for_gateway()) {
      if (port.listener.endpoint) Log::announce("serving {}", port.listener.name);
      engine_.gateway().add(std::move(port));
    }
    engine_.gateway().accept();
    for (Listener& listener : listeners_.for_launchers()) {
      engine_.accept_launchers(listener);
      Log::announce("serving {}", listener.name);
    }
  }

  Task<> report_lost_audit_lines() {
    for (Timer pause(loop_); true;) {
      pause.start(beginnings_.audit->report_losses() ? 30s : 1s);
      co_await next(pause);
    }
  }

  Task<Result<>> stopped_early() {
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
  Beginnings& beginnings_;
  ListenerSet& listeners_ = beginnings_.listeners;
  std::optional<Signal> hang_up_, upgrade_;
  std::optional<Predecessor> predecessor_;
  std::unique_ptr<DeciderMode> decider_;
  std::optional<EmbedderLink> embedder_;
  Engine engine_;
  Shutdown shutdown_{loop_};
  std::optional<Operations> operations_;
  JobSet watchers_{loop_};
};

Result<Beginnings> set_up(const Options& options, char* const* argv, Log& log) {
  // Before we open any descriptor, which could take the number of one that is missing.
  for (const auto& fd : {options.attach_fd, options.host_fd, options.decider_fd, options.decider_in,
                         options.decider_out, options.lifeline_fd, options.ca_fd}) {
    if (fd && ::fcntl(*fd, F_GETFD) < 0) return fail("descriptor {} is not open", *fd);
  }
  Beginnings beginnings{.to_predecessor = options.settings ? Spawner::take_channel_to_predecessor() : Fd()};
  auto inherited = beginnings.to_predecessor ? ListenerSet() : ListenerSet::inherit(options);
  if (!inherited) return failure_of(inherited);
  beginnings.listeners = std::move(*inherited);
  auto spawner = options.settings ? Spawner::start(*options.settings, argv) : nullptr;
  if (!spawner) return failure_of(spawner);
  beginnings.spawner = std::move(*spawner);

  std::vector<std::string> warnings;
  using Pace = certs::RootSources::Pace;
  beginnings.root_sources = std::make_shared<certs::RootSources>(options.upstream_cas);
  auto roots = beginnings.root_sources->read(options.attach_fd ? Pace::on_demand : Pace::ahead, warnings);
  if (!roots) return fail("--upstream-ca: {}", roots.error().message);
  beginnings.roots = std::move(*roots);
  Log::announce_warnings(warnings);
  auto audit = options.audit_log ? AuditLog::open(*options.audit_log, log) : nullptr;
  if (!audit) return failure_of(audit);
  beginnings.audit = std::move(*audit);
  return beginnings;
}

Stopped serve(const Options& options, char* const* argv, Log& log) {
  auto beginnings = set_up(options, argv, log);
  if (!beginnings) return failure_of(beginnings);
  auto loop = Loop::create();
  if (!loop) return failure_of(loop);
  Server server(**loop, options, log, *beginnings);
  return (*loop)->run_until_done(options.attach_fd ? server.run_attached() : server.run());
}

}  // namespace

Result<> run_server(const Options& options, char* const* argv) {
  if (const Result<> forked = leave_process_one(); !forked) return forked;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // An audit log at its size limit is only another write that fails.
  Log log(options.debug);
  auto why_stopped = serve(options, argv, log);
  if (!why_stopped) return failure_of(why_stopped);
  if (!options.attach_fd) log.say("stopped ({})", *why_stopped);
  return {};
}

}  // namespace srt
