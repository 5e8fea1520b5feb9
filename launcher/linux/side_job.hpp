#pragma once

#include <pthread.h>
#include <sched.h>

#include <functional>
#include <optional>

namespace srt::launcher {

// Does a job beside its owner's work, or before it if no thread is to be had. The destructor waits for it.
class SideJob {
 public:
  explicit SideJob(std::function<void()> job);
  SideJob(const SideJob&) = delete;
  SideJob& operator=(const SideJob&) = delete;
  ~SideJob();

 private:
  static void* run(void* self);

  std::function<void()> job_;
  cpu_set_t processors_{};
  std::optional<pthread_t> thread_;
};

}  // namespace srt::launcher
