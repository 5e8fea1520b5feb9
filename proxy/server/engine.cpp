#include "proxy/server/engine.hpp"

#include <sched.h>
#include <sys/resource.h>

#include "proxy/observe/metrics_endpoint.hpp"
#include "proxy/server/acceptor.hpp"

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

}  // namespace

Engine::Engine(Loop& loop, const Options& options, Log& log, certs::Roots roots)
    : loop_(loop),
      options_(options),
      log_(log),
      worker_count_(worker_count(options)),
      limits_(Limits::for_descriptors(raise_descriptor_limit(), worker_count_)),
      verifier_(std::move(roots)) {}

Result<Listener> Engine::open(std::string_view address) const {
  auto listener = Listener::open(address, options_.listen_any_interface);
  if (listener && listener->endpoint && !listener->endpoint->address.is_loopback()) {
    Log::announce("warning: whoever can reach {} can use it, without a login", listener->name);
  }
  return listener;
}

Result<> Engine::start(const std::vector<Listener>& own, const Dialect& dialect, DeciderLink* decider) {
  if (auto serving = start_metrics(); !serving) return serving;
  Commons commons{limits_, metrics_, log_, terminator_, verifier_, buffered_bytes_, dialect, decider};
  for (const Listener& listener : own) {
    if (listener.endpoint) commons.own_listeners.push_back(*listener.endpoint);
  }
  if (metrics_listener_.endpoint) commons.own_listeners.push_back(*metrics_listener_.endpoint);
  auto workers = Workers::start(loop_, commons, worker_count_);
  if (!workers) return failure_of(workers);
  workers_ = std::move(*workers);
  return {};
}

Result<> Engine::start_metrics() {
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

Task<> Engine::scrape(Fd socket, [[maybe_unused]] Quota::Slot slot) {
  metrics_.connections_open->Set(static_cast<double>(connections_.used()));
  co_await serve_metrics(loop_, std::move(socket), metrics_);
}

void Engine::accept(Listener& listener, const std::shared_ptr<Workload>& workload, Entrance entrance) {
  const auto admit = [this, workload, entrance](Fd& socket) {
    Quota::Slot slot = connections_.take(limits_.connections);
    if (!slot) return;
    metrics_.connections->Increment();
    workers_->serve({std::move(socket), entrance, workload, std::move(slot)});
  };
  acceptors_.spawn(accept_connections(loop_, std::move(listener.socket), metrics_, admit));
}

Task<> Engine::stop() {
  acceptors_.cancel_all();
  return workers_->wind_down();
}

}  // namespace srt
