#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <utility>

#include "proxy/io/event.hpp"
#include "proxy/io/frame_pool.hpp"

// g++ 12 mishandles temporaries in the more elaborate expressions around co_await. So keep it out of `?:`, `&&` and
// `||`, and give a name to a lambda or a braced aggregate before passing it to a call that is awaited.
namespace srt {

// The one exception that we expect. It ends the tasks up to a JobSet, and so one connection. Any other ends the
// process.
inline void expect_lack_of_memory() noexcept {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    return;
  }
}

template <class T>
struct TaskResult {
  std::optional<T> value;
  void return_value(T result) { value.emplace(std::move(result)); }
  T take() { return std::move(*value); }
};

template <>
struct TaskResult<void> {
  void return_void() {}
  void take() {}
};

// A coroutine that starts when it is awaited. What it borrows must outlive it; destroying it cancels it.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : TaskResult<T>, PooledFrame {
    struct Finish : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        // The owner must get to cancel the loser of a race before that runs again.
        if (Event* finished = self.promise().finished) finished->notify_first();
        return self.promise().caller;
      }
    };

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() { return {}; }
    Finish final_suspend() noexcept { return {}; }
    void unhandled_exception() {
      expect_lack_of_memory();
      if (runs_alone) std::terminate();
      ran_out_of_memory = true;
    }

    bool runs_alone = false;  // Nobody would learn that it has failed.
    bool ran_out_of_memory = false;
    RunQueue* queue = nullptr;
    Event* finished = nullptr;
    std::coroutine_handle<> caller = std::noop_coroutine();
  };

  Task(Task&& other) noexcept : coroutine_(std::exchange(other.coroutine_, nullptr)) {}
  ~Task() {
    if (coroutine_) coroutine_.destroy();
  }

  bool await_ready() { return false; }
  T await_resume() {
    if (coroutine_.promise().ran_out_of_memory) throw std::bad_alloc();
    return coroutine_.promise().take();
  }

  // A task that finishes without waiting returns here, so a loop of them needs no tail calls to keep the stack flat.
  template <class Promise>
  bool await_suspend(std::coroutine_handle<Promise> caller) {
    coroutine_.promise().queue = caller.promise().queue;
    coroutine_.resume();
    coroutine_.promise().caller = caller;
    return !coroutine_.done();
  }

 private:
  template <class>
  friend class Job;

  explicit Task(std::coroutine_handle<promise_type> coroutine) : coroutine_(coroutine) {}

  std::coroutine_handle<promise_type> coroutine_;
};

// A task that starts at once and runs beside its owner. Destroying it cancels it.
template <class T = void>
class Job {
 public:
  Job(RunQueue& queue, Task<T> task, Event* finished = nullptr) : task_(std::move(task)) {
    task_.coroutine_.promise().queue = &queue;
    task_.coroutine_.promise().finished = finished;
    task_.coroutine_.promise().runs_alone = finished == nullptr;
    task_.coroutine_.resume();
  }

  [[nodiscard]] bool done() const { return task_.coroutine_.done(); }
  [[nodiscard]] T take() { return task_.await_resume(); }

 private:
  Task<T> task_;
};

// Runs both until one finishes, and cancels the other.
template <class T>
Task<T> race(RunQueue& queue, Task<T> one, Task<T> other) {
  Event finished;
  Job<T> first(queue, std::move(one), &finished);
  if (first.done()) co_return first.take();
  Job<T> second(queue, std::move(other), &finished);
  if (!second.done()) co_await next(finished);
  if (first.done()) co_return first.take();
  co_return second.take();
}

// Tasks that nobody awaits. Each is freed when it finishes, and the rest are cancelled with the set.
class JobSet {
 public:
  explicit JobSet(RunQueue& queue) : queue_(queue) {}
  ~JobSet() { cancel_all(); }

  void spawn(Task<> task) { run(std::move(task)); }
  void cancel_all() {
    while (auto* job = jobs_.pop_front<Detached::promise_type>()) {
      std::coroutine_handle<Detached::promise_type>::from_promise(*job).destroy();
    }
  }

  [[nodiscard]] bool empty() const { return jobs_.alone(); }
  [[nodiscard]] Event& one_finished() { return one_finished_; }

 private:
  struct Notify {
    void operator()(Event* event) const { event->notify(); }
  };
  struct Detached {
    struct promise_type : ListNode, PooledFrame {
      promise_type(JobSet& set, Task<>& /*task*/) : queue(&set.queue_) { set.jobs_.push_back(*this); }
      Detached get_return_object() { return {}; }
      std::suspend_never initial_suspend() { return {}; }
      std::suspend_never final_suspend() noexcept { return {}; }
      void return_void() {}
      void unhandled_exception() { expect_lack_of_memory(); }

      RunQueue* queue;
    };
  };

  Detached run(Task<> task) {
    const std::unique_ptr<Event, Notify> at_the_end(&one_finished_);
    co_await std::move(task);
  }

  RunQueue& queue_;
  ListNode jobs_;
  Event one_finished_;
};

}  // namespace srt
