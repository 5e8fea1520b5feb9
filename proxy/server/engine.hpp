#pragma once

#include <list>

#include "proxy/admin/fleet.hpp"
#include "proxy/admin/status_pages.hpp"
#include "proxy/server/gateway_ports.hpp"
#include "proxy/server/listener.hpp"
#include "proxy/server/workers.hpp"

namespace srt {

// All that serving takes, wherever the policy and the listeners come from: acceptors, workers and metrics.
class Engine {
 public:
  struct Arrangement {
    std::shared_ptr<const Configuration> configuration;
    std::vector<Endpoint> own_listeners;
    std::shared_ptr<TokenFile> parent_token;
    EmbedderLink* embedder = nullptr;
  };

  // `audit` may be null.
  Engine(Loop& loop, std::size_t workers, Log& log, AuditLog* audit, std::shared_ptr<certs::Roots> roots);

  [[nodiscard]] Metrics& metrics() { return recorder_.metrics(); }
  [[nodiscard]] Recorder& recorder() { return recorder_; }
  [[nodiscard]] GatewayPorts& gateway() { return *gateway_; }  // Once it has started.
  [[nodiscard]] const Limits& default_limits() const { return default_limits_; }
  [[nodiscard]] const std::shared_ptr<const Configuration>& configuration() const { return configuration_; }

  [[nodiscard]] Result<> start(Arrangement arrangement);
  void accept(Listener& listener, ListenerNumber number);
  void accept_launchers(Listener& listener);
  void serve_metrics_on(Listener& listener);

  // These two are for an engine with one worker. The first serves the launcher that started us, until it lets go.
  Task<Result<>> attend(Fd channel) { return workers_->local().attend({std::move(channel)}); }
  void update_policy(Settings settings);

  // Finishes when every request that follows will meet the new settings and roots.
  Task<> follow(std::shared_ptr<const Configuration> configuration, std::shared_ptr<certs::Roots> roots);
  // The same for one workload, and for the keys that verify tokens.
  Task<> follow(Change change);
  Task<> review_all();

  // Leaves every listener to another process, and finishes when the last connection has.
  Task<> retire();
  Task<> cut_all(Cause cause);
  // Fails /readyz, stops accepting, gives open connections their time, and cuts the rest.
  Task<> drain();
  Task<> halt();  // Stops accepting, and cuts all at once.

 private:
  void adopt(std::shared_ptr<const Configuration> configuration);
  [[nodiscard]] StatusPages::Renderer prepare_metrics();
  Task<> stop_accepting();
  Task<> finish_connections(bool is_in_a_hurry);

  Loop& loop_;
  AuditLog* audit_;
  const std::size_t worker_count_;
  const Limits default_limits_;
  Recorder recorder_;
  tls::Terminator terminator_;
  tls::Verifier verifier_;
  LauncherAdmission launchers_;
  bool ready_ = false;
  bool is_accepting_ = false;
  std::shared_ptr<const Configuration> configuration_;
  std::unique_ptr<Workers> workers_;
  StatusPages status_{loop_, metrics(), [this] { return prepare_metrics(); }, ready_};
  std::list<Acceptor> for_metrics_;
  std::list<Acceptor> for_launchers_;
  std::unique_ptr<GatewayPorts> gateway_;
};

}  // namespace srt
