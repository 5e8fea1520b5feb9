#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>

#include "base/error.hpp"
#include "base/units.hpp"
#include "proxy/io/limits.hpp"
#include "proxy/io/task.hpp"
#include "proxy/io/timer_heap.hpp"
#include "proxy/os/poller.hpp"

struct uv_loop_s;

namespace srt {

// For work on behalf of one connection, which is simply lost if there is no memory for it.
void unless_out_of_memory(auto&& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    return;
  }
}

// One thread's event loop. Everything that is made with it belongs to that thread, and must be destroyed before it.
class Loop : public RunQueue {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Loop>> create();
  ~Loop();

  // Turns the loop until the task has finished.
  template <class T>
  T run_until_done(Task<T> task) {
    Event finished;
    Job<T> job(*this, std::move(task), &finished);
    if (!job.done()) run_until(finished);
    return job.take();
  }

  // Has the loop's thread call `function`. The one member that other threads may use.
  void post(std::move_only_function<void()> function);

  [[nodiscard]] Duration now() const;  // Monotonic, as of the start of this turn.
  [[nodiscard]] uv_loop_s* uv();
  [[nodiscard]] Poller& poller() { return poller_; }
  [[nodiscard]] TimerHeap& timers() { return timers_; }

  // Where every stream of this loop reads to, so that none needs a buffer of its own.
  [[nodiscard]] std::span<char> scratch() { return scratch_; }

 private:
  struct Parts;

  Loop();
  [[nodiscard]] Result<> start();
  void run_until(Event& event);
  void run_posted();
  [[nodiscard]] int time_to_sleep();  // As Poller::wait() takes it.

  Poller poller_;
  TimerHeap timers_;
  std::unique_ptr<Parts> parts_;
  std::array<char, 64 * kib> scratch_;
};

}  // namespace srt
