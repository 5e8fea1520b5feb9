#pragma once

#include <memory>
#include <vector>

#include "proxy/server/worker.hpp"

namespace srt {

// The first worker shares the caller's loop, and each other has a thread.
class Workers {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Workers>> start(Loop& loop, const WorkerSetup& setup, std::size_t count);
  ~Workers();

  void accept(const Entrance& entrance);
  // Finishes when each has taken the connections that the kernel had completed.
  Task<> stop_accepting(Entrance::Kind kind);
  void attach(Launcher launcher);  // To each in turn.
  // Each does it on its own loop, after what it was given before. Finishes when all have.
  Task<> tell_each(std::function<void(Worker&)> work);

  [[nodiscard]] bool have_launchers() const { return launchers_.used() > 0; }
  [[nodiscard]] Worker& local() { return local_; }

 private:
  class Thread;

  Workers(Loop& loop, const WorkerSetup& setup);

  Loop& loop_;
  Quota launchers_;
  Quota stopping_;
  Worker local_;
  std::size_t turn_ = 0;
  std::vector<std::unique_ptr<Thread>> threads_;
};

}  // namespace srt
