#pragma once

#include <list>
#include <memory>
#include <vector>

#include "proxy/accept/acceptor.hpp"
#include "proxy/server/listener.hpp"
#include "proxy/server/workers.hpp"

namespace srt {

// All that serving takes, wherever the policy and the listeners come from: acceptors, workers and metrics.
class Engine {
 public:
  struct Arrangement {
    std::shared_ptr<const Directory> directory;
    std::vector<Endpoint> own_listeners;  // Those in our network namespace, to which no destination may lead.
    Dialect dialect;
    DeciderLink* decider = nullptr;
    HostLink* host = nullptr;
  };

  // `audit` may be null.
  Engine(Loop& loop, std::size_t workers, Log& log, AuditLog* audit, std::shared_ptr<certs::Roots> roots);

  [[nodiscard]] Metrics& metrics() { return metrics_; }
  // For building a directory that follows the present one, if there is one.
  [[nodiscard]] Directory::Materials materials() { return {metrics_, default_limits_, directory_.get()}; }

  [[nodiscard]] Result<> start(Arrangement arrangement);
  void accept(Listener& listener, DoorNumber door);
  void accept_launchers(Listener& listener);
  void serve_metrics_on(Listener& listener);

  // These two are for an engine with one worker. The first serves the launcher that started us, until it lets go.
  Task<Result<>> attend(Fd channel) { return workers_->local().attend({std::move(channel)}, directory_); }
  void update_policy(Settings settings);

  // Finishes when every request that follows will meet the new settings and roots.
  Task<> follow(std::shared_ptr<const Directory> directory, std::shared_ptr<certs::Roots> roots);

  // Fails /readyz, stops accepting, gives open connections their time, and cuts the rest.
  Task<> drain();

 private:
  void adopt(std::shared_ptr<const Directory> directory);
  Task<> scrape(Fd socket, Quota::Slot slot);
  [[nodiscard]] std::string render_metrics();

  Loop& loop_;
  Log& log_;
  AuditLog* audit_;
  const std::size_t worker_count_;
  const Limits default_limits_;
  Metrics metrics_;
  tls::Terminator terminator_;
  tls::Verifier verifier_;
  Quota connections_;
  Quota buffered_bytes_;
  Quota scrapes_open_;
  RateLimit new_connections_;
  std::atomic<std::uint64_t> connections_seen_ = 0;
  std::optional<Commons> commons_;
  ControlDesk desk_;
  bool ready_ = false;
  std::shared_ptr<const Directory> directory_;
  std::unique_ptr<Workers> workers_;
  JobSet scrapes_{loop_};
  std::list<Acceptor> for_metrics_;
  std::list<Acceptor> for_clients_;
};

}  // namespace srt
