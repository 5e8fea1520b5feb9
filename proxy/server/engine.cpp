#include "proxy/server/engine.hpp"

#include <sys/resource.h>

#include "proxy/io/timer.hpp"
#include "proxy/observe/metrics_endpoint.hpp"

namespace srt {
namespace {

constexpr std::size_t max_scrapes = 16;

std::size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

void set(prometheus::Gauge* gauge, std::size_t value) { gauge->Set(static_cast<double>(value)); }

}  // namespace

Engine::Engine(Loop& loop, std::size_t workers, Log& log, AuditLog* audit, std::shared_ptr<certs::Roots> roots)
    : loop_(loop),
      log_(log),
      audit_(audit),
      worker_count_(workers),
      default_limits_(Limits::for_descriptors(raise_descriptor_limit(), workers)),
      verifier_(std::move(roots)) {}

Result<> Engine::start(Arrangement arrangement) {
  adopt(std::move(arrangement.directory));
  commons_.emplace(Commons{
      .limits = directory_->limits(),
      .metrics = metrics_,
      .log = log_,
      .terminator = terminator_,
      .verifier = verifier_,
      .connections = connections_,
      .connections_seen = connections_seen_,
      .buffered_bytes = buffered_bytes_,
      .new_connections = new_connections_,
      .dialect = arrangement.dialect,
      .decider = arrangement.decider,
      .host = arrangement.host,
      .audit = audit_,
      .own_listeners = std::move(arrangement.own_listeners),
  });
  auto workers = Workers::start(loop_, *commons_, worker_count_);
  if (!workers) return failure_of(workers);
  workers_ = std::move(*workers);
  ready_ = true;
  return {};
}

void Engine::adopt(std::shared_ptr<const Directory> directory) {
  directory_ = std::move(directory);
  std::map<std::string, double> expiries;
  for (const auto& workload : directory_->workloads()) {
    if (const certs::Authority* authority = workload->authority()) {
      expiries[workload->account().name] = static_cast<double>(authority->expiry());
    }
  }
  metrics_.set_ca_expiries(expiries);
  metrics_.settings_loaded_at->SetToCurrentTime();
}

Task<> Engine::follow(std::shared_ptr<const Directory> directory, std::shared_ptr<certs::Roots> roots) {
  if (!ready_) co_return;  // Workers that are draining may have gone.
  // Pooled connections and TLS sessions belong to a policy. With the roots first, no new policy meets the old ones.
  verifier_.trust(std::move(roots));
  adopt(directory);
  co_await workers_->follow(std::move(directory));
}

void Engine::accept(Listener& listener, DoorNumber door) {
  const auto admit = [this, door](Fd& socket, std::optional<Endpoint> peer) {
    std::optional<Arrival> arrival = welcome(socket, peer, directory_, *commons_);
    if (!arrival) return;
    arrival->door = door;
    workers_->serve(std::move(*arrival));
  };
  for_clients_.emplace_back(loop_, std::move(listener.socket), metrics_, admit);
}

void Engine::accept_launchers(Listener& listener) {
  const auto admit = [this](Fd& socket, std::optional<Endpoint> /*peer*/) {
    auto visitor = desk_.admit(std::move(socket), directory_->limits().attachments_per_user, *commons_);
    if (visitor) workers_->attach(std::move(*visitor), directory_);
  };
  for_clients_.emplace_back(loop_, std::move(listener.socket), metrics_, admit, Notice::reset);
}

void Engine::update_policy(Settings settings) {
  directory_->workloads().front()->update(std::move(settings.network));
  workers_->local().follow_update(settings.credentials.sigv4);
}

void Engine::serve_metrics_on(Listener& listener) {
  const auto admit = [this](Fd& socket, std::optional<Endpoint> /*peer*/) {
    if (auto slot = scrapes_open_.take(max_scrapes)) scrapes_.spawn(scrape(std::move(socket), std::move(slot)));
  };
  for_metrics_.emplace_back(loop_, std::move(listener.socket), metrics_, admit);
}

Task<> Engine::scrape(Fd socket, [[maybe_unused]] Quota::Slot slot) {
  const StatusPages pages{[this] { return render_metrics(); }, ready_};
  co_await serve_metrics(loop_, std::move(socket), pages);
}

// What is counted elsewhere for other reasons is only copied here, when somebody asks.
std::string Engine::render_metrics() {
  set(metrics_.connections_open, connections_.used());
  set(metrics_.connections_limit, directory_->limits().connections);
  for (const auto& workload : directory_->workloads()) {
    const Account& account = workload->account();
    set(account.metrics.connections_open, account.connections.used());
    set(account.metrics.connections_limit, workload->limits().connections);
  }
  if (audit_ != nullptr) {
    metrics_.audit_lines_lost->Increment(static_cast<double>(audit_->lost()) - metrics_.audit_lines_lost->Value());
  }
  return metrics_.render();
}

Task<> Engine::drain() {
  ready_ = false;
  const Duration delay = directory_->limits().drain_delay;
  if (delay > 0ms) co_await sleep_for(loop_, delay);
  for (; !for_clients_.empty(); for_clients_.pop_front()) for_clients_.front().take_waiting();
  co_await workers_->wind_down();
}

}  // namespace srt
