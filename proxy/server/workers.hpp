#pragma once

#include <memory>
#include <vector>

#include "proxy/server/worker.hpp"

namespace srt {

// Deals connections out in turn. The first worker shares the caller's loop, and each other has a thread.
class Workers {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Workers>> start(Loop& loop, const WorkerSetup& setup, std::size_t count);
  ~Workers();

  void serve(Arrival arrival);
  void attach(Launcher launcher, const std::shared_ptr<const Configuration>& configuration);
  // Finishes when all have.
  Task<> follow(std::shared_ptr<const Configuration> configuration);
  Task<> wind_down();
  [[nodiscard]] Worker& local() { return local_; }

 private:
  class Thread;

  Workers(Loop& loop, const WorkerSetup& setup);
  void deal(auto work);
  void report_back();
  Task<> all_reports();

  Loop& loop_;
  Worker local_;
  std::size_t turn_ = 0;
  std::size_t reports_due_ = 0;
  Event reported_;
  std::vector<std::unique_ptr<Thread>> threads_;
};

}  // namespace srt
