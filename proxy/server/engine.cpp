#include "proxy/server/engine.hpp"

#include <sys/resource.h>

#include <ctime>

#include "proxy/admin/status_pages.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr std::size_t max_scrapes = 16;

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
      recorder_(log, audit),
      verifier_(std::move(roots)) {}

Result<> Engine::start(Arrangement arrangement) {
  adopt(std::move(arrangement.configuration));
  const WorkerSetup setup{configuration_->limits(),
                          arrangement.dialect,
                          std::move(arrangement.own_listeners),
                          recorder_,
                          terminator_,
                          verifier_,
                          std::move(arrangement.parent_token),
                          arrangement.decider,
                          arrangement.embedder,
                          ResolverFiles()};
  auto workers = Workers::start(loop_, setup, worker_count_);
  if (!workers) return failure_of(workers);
  workers_ = std::move(*workers);
  ready_ = true;
  return {};
}

void Engine::adopt(std::shared_ptr<const Configuration> configuration) {
  configuration_ = std::move(configuration);
  std::map<std::string, double> expiries;
  for (const auto& workload : configuration_->workloads()) {
    Account& account = workload->account();
    if (account.metrics == nullptr) account.metrics = &metrics().for_workload(account.name);
    if (const certs::Authority* authority = workload->authority()) {
      expiries[account.name] = static_cast<double>(authority->expiry());
    }
  }
  metrics().set_ca_expiries(expiries);
  metrics().set(Metrics::Gauge::settings_loaded_at, static_cast<double>(std::time(nullptr)));
}

Task<> Engine::follow(std::shared_ptr<const Configuration> configuration, std::shared_ptr<certs::Roots> roots) {
  if (!ready_) co_return;  // Workers that are draining may have gone.
  // Pooled connections and TLS sessions belong to a policy. With the roots first, no new policy meets the old ones.
  verifier_.trust(std::move(roots));
  adopt(configuration);
  co_await workers_->follow(std::move(configuration));
}

void Engine::accept(Listener& listener, ListenerNumber number) {
  const auto take = [this, number](Accepted& connection) {
    std::optional<Arrival> arrival = Arrival::admit(connection, configuration_, recorder_);
    if (!arrival) return false;
    arrival->listener = number;
    workers_->serve(std::move(*arrival));
    return true;
  };
  for_clients_.emplace_back(loop_, std::move(listener.socket), metrics(), take, Acceptor::Options());
}

void Engine::accept_launchers(Listener& listener) {
  const auto take = [this](Accepted& connection) {
    auto launcher =
        launchers_.admit(std::move(connection.socket), configuration_->limits().attachments_per_user, recorder_);
    if (launcher) workers_->attach(std::move(*launcher), configuration_);
    return true;
  };
  for_clients_.emplace_back(loop_, std::move(listener.socket), metrics(), take,
                            Acceptor::Options{.speaks_http = false});
}

void Engine::update_policy(Settings settings) {
  configuration_->workloads().front()->update(std::move(settings.network));
  workers_->local().follow_update(settings.credentials.sigv4);
}

void Engine::serve_metrics_on(Listener& listener) {
  const auto take = [this](Accepted& connection) {
    Quota::Slot slot = scrapes_open_.take(max_scrapes);
    if (!slot) return false;
    scrapes_.spawn(scrape(connection.take_stream(loop_), std::move(slot)));
    return true;
  };
  for_metrics_.emplace_back(loop_, std::move(listener.socket), metrics(), take, Acceptor::Options());
}

Task<> Engine::scrape(std::unique_ptr<Stream> client, [[maybe_unused]] Quota::Slot slot) {
  const StatusPages pages{[this] { return render_metrics(); }, ready_};
  co_await serve_status(std::move(client), pages);
}

// What is counted elsewhere for other reasons is only copied here, when somebody asks.
std::string Engine::render_metrics() {
  metrics().set(Metrics::Gauge::connections_open, static_cast<double>(configuration_->usage().connections.used()));
  metrics().set(Metrics::Gauge::connections_limit, static_cast<double>(configuration_->limits().connections));
  for (const auto& workload : configuration_->workloads()) {
    const Account& account = workload->account();
    account.metrics->set_connections(account.connections.used(), workload->limits().connections);
  }
  if (audit_ != nullptr) metrics().add(Metrics::Counter::audit_lines_lost, audit_->count_losses());
  return metrics().render();
}

Task<> Engine::drain() {
  ready_ = false;
  const Duration delay = configuration_->limits().drain_delay;
  if (delay > 0ms) co_await sleep_for(loop_, delay);
  for (Acceptor& acceptor : for_clients_) acceptor.stop();
  for (; !for_clients_.empty(); for_clients_.pop_front()) co_await for_clients_.front().stopped();
  co_await workers_->wind_down();
}

}  // namespace srt
