#include "proxy/server/server.hpp"

#include <fcntl.h>

#include <climits>
#include <csignal>

#include "policy/settings/load.hpp"
#include "proxy/io/signal.hpp"
#include "proxy/observe/process_metrics.hpp"
#include "proxy/server/attachment.hpp"
#include "proxy/server/decider_mode.hpp"
#include "proxy/server/engine.hpp"

namespace srt {
namespace {

using Governed = Result<std::shared_ptr<Workload>>;

struct SettingsFile {
  NetworkSettings network;
  std::unique_ptr<Vault> vault;
};

Result<SettingsFile> read_settings_file(const std::string& path) {
  auto loaded = load_settings(path, Program::proxy);
  if (!loaded) return failure_of(loaded);
  const CredentialSettings& credentials = loaded->settings.credentials;
  if (!credentials.files.empty() || !credentials.env_vars.empty()) {
    loaded->warnings.push_back(path +
                               ": credentials.files and credentials.envVars have an effect only under srt-launch");
  }
  auto vault = Vault::create(loaded->settings, {}, loaded->warnings);
  for (const std::string& warning : loaded->warnings) Log::announce("warning: {}", warning);
  if (!vault) return fail("{}: {}", path, vault.error().message);
  return SettingsFile{std::move(loaded->settings.network), std::move(*vault)};
}

Task<std::string> end_of_lifeline(Loop& loop, Fd fd) {
  std::ignore = set_nonblocking(fd.get());
  Descriptor lifeline(loop, std::move(fd));
  while (true) {
    while (!lifeline.take_read_turn()) co_await next(lifeline.changed());
    const auto count = ::read(lifeline.fd(), loop.scratch().data(), loop.scratch().size());
    if (count == 0 || (count < 0 && errno != EAGAIN)) co_return "the lifeline ended";
    if (count < 0) lifeline.read_blocked();
  }
}

Task<> report_memory(Loop& loop, Log& log) {
  const char* setting = std::getenv("SRT_PROXY_REPORT_RSS_MS");
  const auto period =
      static_cast<int>(std::min<std::uint64_t>(parse_unsigned(setting ? setting : "").value_or(0), INT_MAX));
  while (period > 0) {
    co_await sleep_for(loop, Duration(period));
    log.say_verbatim(fmt::format("srt-proxy rss {:.0f}", resident_bytes().value_or(0)));
  }
}

// The life of the process: get a policy, serve, and stop.
class Server {
 public:
  Server(Loop& loop, const Options& options, Log& log, certs::Roots roots, std::vector<Listener> inherited)
      : loop_(loop),
        options_(options),
        listeners_(std::move(inherited)),
        engine_(loop, options, log, std::move(roots)) {
    watchers_.spawn(stop_after(termination()));
    watchers_.spawn(report_memory(loop, log));
    if (options.lifeline_fd) watchers_.spawn(stop_after(end_of_lifeline(loop, Fd(*options.lifeline_fd))));
  }

  // Says why it stopped.
  Task<Result<std::string>> run() {
    Governed workload = co_await race(loop_, stopped_early(), obtain_workload());
    if (!workload) co_return failure_of(workload);
    if (auto started = start(*workload); !started) co_return failure_of(started);
    co_await stop_request();
    if (decider_) decider_->link().close(*why_stopping_);
    co_await engine_.stop();
    co_return *why_stopping_;
  }

  // For a launcher, until it lets go.
  Task<Result<std::string>> run_attached() {
    Fd channel(*options_.attach_fd);
    std::ignore = set_nonblocking(channel.get());
    Attachment attachment(loop_, std::move(channel));
    Result<Attachment::Sandbox> sandbox = co_await attachment.receive_sandbox();
    if (!sandbox) co_return failure_of(sandbox);
    if (auto started = engine_.start({}, {}, nullptr); !started) co_return failure_of(started);
    engine_.accept(sandbox->listeners[0], sandbox->workload, Entrance::http);
    engine_.accept(sandbox->listeners[1], sandbox->workload, Entrance::socks);
    co_return co_await race(loop_, until_let_go(attachment), until_stopped());
  }

 private:
  static Task<Result<std::string>> until_let_go(Attachment& attachment) {
    Result<> served = co_await attachment.serve();
    if (!served) co_return failure_of(served);
    co_return "the launcher let go";
  }

  Task<Result<std::string>> until_stopped() {
    co_await stop_request();
    co_return *why_stopping_;
  }

  Task<Governed> obtain_workload() {
    if (!options_.settings) co_return co_await govern_by(std::nullopt);
    auto file = read_settings_file(*options_.settings);
    if (!file) co_return failure_of(file);
    Governed workload = co_await govern_by(std::move(file->network));
    if (workload) (*workload)->set_vault(std::move(file->vault));
    co_return workload;
  }

  Task<Governed> govern_by(std::optional<NetworkSettings> file) {
    if (!options_.has_decider()) co_return Workload::from(std::move(*file));
    auto started = DeciderMode::start(loop_, engine_.metrics(), options_, std::move(file));
    if (!started) co_return failure_of(started);
    decider_ = std::move(*started);
    co_return co_await decider_->workload();
  }

  Result<> start(const std::shared_ptr<Workload>& workload) {
    if (auto opened = open_listeners(); !opened) return opened;
    auto started = decider_ ? engine_.start(listeners_, decider_->dialect(), &decider_->link())
                            : engine_.start(listeners_, {}, nullptr);
    if (!started) return started;
    for (Listener& listener : listeners_) engine_.accept(listener, workload, Entrance::either);
    for (const Listener& listener : listeners_) Log::announce("serving {}", listener.name);
    if (decider_) watchers_.spawn(stop_after(decider_->link().death()));
    return {};
  }

  Result<> open_listeners() {
    if (!listeners_.empty()) {
      if (!options_.listen.empty()) Log::announce("warning: --listen has no effect beside --listen-fd");
      return {};
    }
    for (const std::string& address : options_.listen) {
      auto listener = engine_.open(address);
      if (!listener) return failure_of(listener);
      listeners_.push_back(std::move(*listener));
    }
    return {};
  }

  Task<std::string> termination() {
    co_await terminate_.arrival();
    co_return "SIGTERM";
  }

  Task<> stop_after(Task<std::string> cause) {
    std::string why = co_await std::move(cause);
    if (!why_stopping_) why_stopping_ = std::move(why);
    stop_requested_.notify();
  }

  Task<> stop_request() {
    while (!why_stopping_) co_await next(stop_requested_);
  }

  Task<Governed> stopped_early() {
    co_await stop_request();
    co_return fail("stopped before serving ({})", *why_stopping_);
  }

  Loop& loop_;
  const Options& options_;
  Signal terminate_{loop_, SIGTERM};
  std::optional<std::string> why_stopping_;
  Event stop_requested_;
  std::vector<Listener> listeners_;
  std::unique_ptr<DeciderMode> decider_;
  Engine engine_;
  JobSet watchers_{loop_};
};

// Before we open any descriptor, which could take the number of one that is missing.
Result<std::vector<Listener>> check_inherited(const Options& options) {
  for (const auto& fd : {options.attach_fd, options.decider_fd, options.decider_in, options.decider_out,
                         options.lifeline_fd, options.ca_fd}) {
    if (fd && ::fcntl(*fd, F_GETFD) < 0) return fail("descriptor {} is not open", *fd);
  }
  std::vector<Listener> listeners;
  for (const int fd : options.listen_fds) {
    auto listener = Listener::adopt(Fd(fd));
    if (!listener) return fail("--listen-fd: {}", listener.error().message);
    listeners.push_back(std::move(*listener));
  }
  return listeners;
}

Result<std::string> serve(const Options& options, Log& log) {
  auto inherited = check_inherited(options);
  if (!inherited) return failure_of(inherited);
  std::vector<std::string> warnings;
  auto roots = certs::Roots::read(options.upstream_cas, warnings);
  if (!roots) return fail("--upstream-ca: {}", roots.error().message);
  for (const std::string& warning : warnings) Log::announce("warning: {}", warning);

  auto loop = Loop::create();
  if (!loop) return failure_of(loop);
  Server server(**loop, options, log, std::move(*roots), std::move(*inherited));
  return (*loop)->run_until_done(options.attach_fd ? server.run_attached() : server.run());
}

}  // namespace

Result<> run_server(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  Log log(options.debug);
  auto why_stopped = serve(options, log);
  if (!why_stopped) return failure_of(why_stopped);
  if (!options.attach_fd) log.say("stopped ({})", *why_stopped);
  return {};
}

}  // namespace srt
