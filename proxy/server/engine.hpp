#pragma once

#include <memory>
#include <vector>

#include "proxy/server/listener.hpp"
#include "proxy/server/options.hpp"
#include "proxy/server/worker.hpp"

namespace srt {

// All that serving takes, wherever the policy and the listeners come from: acceptors, workers and metrics.
class Engine {
 public:
  Engine(Loop& loop, const Options& options, Log& log, certs::Roots roots);

  [[nodiscard]] Metrics& metrics() { return metrics_; }

  // Opens an address that was given on the command line.
  [[nodiscard]] Result<Listener> open(std::string_view address) const;

  // `own` are the listeners in our own network namespace, which no destination may lead to.
  [[nodiscard]] Result<> start(const std::vector<Listener>& own, const Dialect& dialect, DeciderLink* decider);
  void accept(Listener& listener, const std::shared_ptr<Workload>& workload, Entrance entrance);

  // Stops accepting, gives open connections a moment, and cuts the rest.
  Task<> stop();

 private:
  [[nodiscard]] Result<> start_metrics();
  Task<> scrape(Fd socket, Quota::Slot slot);

  Loop& loop_;
  const Options& options_;
  Log& log_;
  const std::size_t worker_count_;
  const Limits limits_;
  Metrics metrics_;
  tls::Terminator terminator_;
  tls::Verifier verifier_;
  Quota connections_;
  Quota buffered_bytes_;
  Quota scrapes_open_;
  Listener metrics_listener_;
  std::unique_ptr<Workers> workers_;
  JobSet scrapes_{loop_};
  JobSet acceptors_{loop_};
};

}  // namespace srt
