#include "proxy/server/engine.hpp"

#include <sys/resource.h>

#include <ctime>

#include "policy/workloads.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace

Engine::Engine(Loop& loop, std::size_t workers, Log& log, AuditLog* audit, std::shared_ptr<certs::Roots> roots)
    : loop_(loop),
      audit_(audit),
      worker_count_(workers),
      default_limits_(Limits::for_descriptors(raise_descriptor_limit(), workers)),
      recorder_(log, audit, workers),
      verifier_(std::move(roots)) {}

Result<> Engine::start(Arrangement arrangement) {
  adopt(std::move(arrangement.configuration));
  const WorkerSetup setup{configuration_,
                          std::move(arrangement.own_listeners),
                          recorder_,
                          terminator_,
                          verifier_,
                          std::move(arrangement.parent_token),
                          arrangement.embedder,
                          ResolverFiles()};
  auto workers = Workers::start(loop_, setup, worker_count_);
  if (!workers) return failure_of(workers);
  workers_ = std::move(*workers);
  gateway_ = std::make_unique<GatewayPorts>(loop_, recorder_, configuration_, *workers_);
  ready_ = true;
  return {};
}

void Engine::adopt(std::shared_ptr<const Configuration> configuration) {
  configuration_ = std::move(configuration);
  metrics().set(Metrics::Gauge::settings_loaded_at, static_cast<double>(std::time(nullptr)));
}

Task<> Engine::follow(std::shared_ptr<const Configuration> configuration, std::shared_ptr<certs::Roots> roots) {
  // Pooled connections and TLS sessions belong to a policy. With the roots first, no new policy meets the old ones.
  verifier_.trust(std::move(roots));
  adopt(std::move(configuration));
  co_await review_all();
}

Task<> Engine::review_all() {
  return workers_->tell_each([configuration = configuration_](Worker& worker) { worker.follow(configuration); });
}

Task<> Engine::follow(Change change) {
  return workers_->tell_each([change = std::move(change)](Worker& worker) {
    if (change.before) worker.follow(*change.before);
    if (change.after) worker.follow(*change.after);
  });
}

void Engine::accept(Listener& listener, ListenerNumber number) {
  is_accepting_ = true;
  workers_->accept({Entrance::Kind::proxy, std::make_shared<const Fd>(std::move(listener.socket)),
                    [number](Arrival& arrival) { arrival.listener = number; }});
}

void Engine::accept_launchers(Listener& listener) {
  const auto take = [this](Accepted& connection) {
    auto launcher =
        launchers_.admit(std::move(connection.socket), configuration_->limits().attachments_per_user, recorder_);
    if (launcher) workers_->attach(std::move(*launcher));
    return true;
  };
  is_accepting_ = true;
  for_launchers_.emplace_back(loop_, std::move(listener.socket), metrics(), take,
                              Acceptor::Options{.speaks_http = false});
}

void Engine::update_policy(Settings settings) {
  configuration_->directory().find(default_workload)->workload->update(std::move(settings.network));
  workers_->local().follow_update(settings.credentials.sigv4);
}

void Engine::serve_metrics_on(Listener& listener) {
  const auto take = [this](Accepted& connection) {
    status_.serve(connection.take_stream(loop_));
    return true;
  };
  for_metrics_.emplace_back(loop_, std::move(listener.socket), metrics(), take, Acceptor::Options());
}

// What is counted elsewhere for other reasons is only copied here, when somebody asks.
StatusPages::Renderer Engine::prepare_metrics() {
  metrics().set(Metrics::Gauge::connections_open, static_cast<double>(configuration_->usage().connections.used()));
  metrics().set(Metrics::Gauge::connections_limit, static_cast<double>(configuration_->limits().connections));
  metrics().set(Metrics::Gauge::workloads_in_file,
                static_cast<double>(configuration_->directory().size(/*from_api=*/false)));
  metrics().set(Metrics::Gauge::workloads_from_api,
                static_cast<double>(configuration_->directory().size(/*from_api=*/true)));
  if (audit_ != nullptr) metrics().add(Metrics::Counter::audit_lines_lost, audit_->count_losses());
  return metrics().renderer(configuration_->authorities());
}

Task<> Engine::finish_connections(bool is_in_a_hurry) {
  co_await workers_->tell_each([=](Worker& worker) { worker.begin_drain(is_in_a_hurry); });
  for (Duration pause = 1ms; configuration_->usage().connections.used() > 0 || workers_->have_launchers();
       pause = std::min(pause + 1ms, 100ms)) {
    co_await sleep_for(loop_, pause);
  }
}

Task<> Engine::stop_accepting() {
  is_accepting_ = false;
  co_await workers_->stop_accepting(Entrance::Kind::proxy);
  co_await stop_all(for_launchers_);
  co_await gateway_->close();
}

Task<> Engine::retire() {
  co_await stop_accepting();
  co_await stop_all(for_metrics_);
  co_await finish_connections(/*is_in_a_hurry=*/false);
}

Task<> Engine::cut_all(Cause cause) {
  return workers_->tell_each([cause](Worker& worker) { worker.cut_all(cause); });
}

Task<> Engine::halt() {
  co_await stop_accepting();
  co_await cut_all(Cause::shutdown);
}

Task<> Engine::drain() {
  const Limits limits = configuration_->limits();
  const bool is_accepting = is_accepting_ || !gateway_->empty();
  if (is_accepting) ready_ = false;
  if (is_accepting && limits.drain_delay > 0ms) co_await sleep_for(loop_, limits.drain_delay);
  co_await stop_accepting();
  co_await race(loop_, finish_connections(/*is_in_a_hurry=*/true), sleep_for(loop_, limits.drain));
  co_await cut_all(Cause::shutdown);
}

}  // namespace srt
