#include "proxy/server/server.hpp"

#include <sched.h>
#include <sys/resource.h>

#include <csignal>

#include "policy/settings/load.hpp"
#include "proxy/io/signal.hpp"
#include "proxy/observe/metrics_endpoint.hpp"
#include "proxy/server/acceptor.hpp"
#include "proxy/server/attachment.hpp"
#include "proxy/server/worker.hpp"

namespace srt {
namespace {

constexpr std::size_t max_scrapes = 16;

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

std::size_t worker_count(const Options& options) {
  if (options.workers) return *options.workers;
  cpu_set_t cores;
  return options.attach_fd || ::sched_getaffinity(0, sizeof cores, &cores) != 0 ? 1 : CPU_COUNT(&cores);
}

Result<std::shared_ptr<Workload>> load_workload(const std::string& path) {
  auto loaded = load_settings(path, Program::proxy);
  if (!loaded) return failure_of(loaded);
  for (const std::string& warning : loaded->warnings) Log::announce("warning: {}", warning);
  return std::make_shared<Workload>(std::make_shared<NetworkPolicy>(std::move(loaded->settings.network)));
}

// Puts the parts together, and takes them apart again.
class Server {
 public:
  Server(Loop& loop, const Options& options, std::vector<Listener> inherited)
      : loop_(loop),
        options_(options),
        limits_(Limits::for_descriptors(raise_descriptor_limit(), worker_count(options))),
        log_(options.debug),
        listeners_(std::move(inherited)) {}

  Task<Result<>> run() {
    if (options_.attach_fd) co_return co_await serve_sandbox();
    auto workload = load_workload(*options_.settings);
    if (!workload) co_return failure_of(workload);
    if (auto opened = open_listeners(); !opened) co_return opened;
    if (auto started = start_workers(); !started) co_return started;
    for (const Listener& listener : listeners_) Log::announce("serving {}", listener.name);
    accept_on(listeners_, *workload);

    co_await terminate_.arrival();
    acceptors_.cancel_all();
    co_await workers_->wind_down();
    log_.say("stopped (SIGTERM)");
    co_return Result<>();
  }

 private:
  Task<Result<>> serve_sandbox() {
    Fd channel(*options_.attach_fd);
    if (auto usable = set_nonblocking(channel.get()); !usable)
      co_return fail("--attach-fd: {}", usable.error().message);
    Attachment attachment(loop_, std::move(channel));
    Result<Attachment::Sandbox> sandbox = co_await attachment.receive_sandbox();
    if (!sandbox) co_return failure_of(sandbox);
    if (auto started = start_workers(); !started) co_return started;
    accept_on(sandbox->listeners, sandbox->workload);
    co_await race(loop_, attachment.end(), terminate_.arrival());
    co_return Result<>();
  }

  Result<Listener> open(std::string_view address) const {
    auto listener = Listener::open(address, options_.listen_any_interface);
    if (listener && listener->endpoint && !listener->endpoint->address.is_loopback()) {
      Log::announce("warning: whoever can reach {} can use it, without a login", listener->name);
    }
    return listener;
  }

  Result<> open_listeners() {
    if (!listeners_.empty()) {
      if (!options_.listen.empty()) Log::announce("warning: --listen has no effect beside --listen-fd");
      return {};
    }
    for (const std::string& address : options_.listen) {
      auto listener = open(address);
      if (!listener) return failure_of(listener);
      listeners_.push_back(std::move(*listener));
    }
    return {};
  }

  Result<> start_workers() {
    if (auto serving = start_metrics(); !serving) return serving;
    Commons commons{limits_, metrics_, log_};
    for (const Listener& listener : listeners_) {
      if (listener.endpoint) commons.own_listeners.push_back(*listener.endpoint);
    }
    if (metrics_listener_.endpoint) commons.own_listeners.push_back(*metrics_listener_.endpoint);
    auto workers = Workers::start(loop_, commons, worker_count(options_));
    if (!workers) return failure_of(workers);
    workers_ = std::move(*workers);
    return {};
  }

  Result<> start_metrics() {
    if (!options_.metrics_listen) return {};
    auto listener = open(*options_.metrics_listen);
    if (!listener) return failure_of(listener);
    metrics_listener_ = std::move(*listener);
    metrics_.connections_limit->Set(static_cast<double>(limits_.connections));
    acceptors_.spawn(accept_connections(loop_, std::move(metrics_listener_.socket), metrics_, [this](Fd& socket) {
      if (auto slot = scrapes_open_.take(max_scrapes)) scrapes_.spawn(scrape(std::move(socket), std::move(slot)));
    }));
    Log::announce("metrics on {}", metrics_listener_.name);
    return {};
  }

  Task<> scrape(Fd socket, [[maybe_unused]] Quota::Slot slot) {
    metrics_.connections_open->Set(static_cast<double>(connections_.used()));
    co_await serve_metrics(loop_, std::move(socket), metrics_);
  }

  void accept_on(std::vector<Listener>& listeners, const std::shared_ptr<Workload>& workload) {
    const auto admit = [this, workload](Fd& socket) {
      Quota::Slot slot = connections_.take(limits_.connections);
      if (!slot) return;
      metrics_.connections->Increment();
      workers_->serve({std::move(socket), workload, std::move(slot)});
    };
    for (Listener& each : listeners)
      acceptors_.spawn(accept_connections(loop_, std::move(each.socket), metrics_, admit));
  }

  Loop& loop_;
  const Options& options_;
  const Limits limits_;
  Log log_;
  Metrics metrics_;
  Signal terminate_{loop_, SIGTERM};
  Quota connections_;
  Quota scrapes_open_;
  std::vector<Listener> listeners_;
  Listener metrics_listener_;
  std::unique_ptr<Workers> workers_;
  JobSet scrapes_{loop_};
  JobSet acceptors_{loop_};
};

}  // namespace

Result<> run_server(const Options& options) {
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<Listener> inherited;
  for (const int fd : options.listen_fds) {
    auto listener = Listener::adopt(Fd(fd));
    if (!listener) return fail("--listen-fd: {}", listener.error().message);
    inherited.push_back(std::move(*listener));
  }
  auto loop = Loop::create();
  if (!loop) return failure_of(loop);
  Server server(**loop, options, std::move(inherited));
  return (*loop)->run_until_done(server.run());
}

}  // namespace srt
