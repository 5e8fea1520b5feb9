#include "launcher/linux/side_job.hpp"

namespace srt::launcher {

// A new thread is often queued behind its maker, and a job of a millisecond is over before the kernel would move it.
SideJob::SideJob(std::function<void()> job) : job_(std::move(job)) {
  sched_getaffinity(0, sizeof processors_, &processors_);
  cpu_set_t others = processors_;
  CPU_CLR(sched_getcpu(), &others);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (CPU_COUNT(&others) > 0) pthread_attr_setaffinity_np(&attributes, sizeof others, &others);
  if (pthread_t thread{}; pthread_create(&thread, &attributes, run, this) == 0) thread_ = thread;
  pthread_attr_destroy(&attributes);
  if (!thread_) job_();
}

SideJob::~SideJob() {
  if (thread_) pthread_join(*thread_, nullptr);
}

void* SideJob::run(void* self) {
  const auto& that = *static_cast<SideJob*>(self);
  sched_setaffinity(0, sizeof that.processors_, &that.processors_);
  that.job_();
  return nullptr;
}

}  // namespace srt::launcher
