#pragma once

#include <array>
#include <coroutine>
#include <cstddef>

#include "proxy/io/list_node.hpp"

// How coroutines wait. Waking one only queues it, so no coroutine ever runs in the middle of another, and destroying
// one that waits is all it takes to cancel it.
namespace srt {

// The coroutines of one thread that are ready to go on.
class RunQueue {
 public:
  struct Sleeper : ListNode {
    RunQueue* queue = nullptr;
    std::coroutine_handle<> coroutine;

    void wake() {
      if (alone()) queue->ready_.push_back(*this);
    }
    void wake_first() { queue->ready_.push_front(*this); }
  };

  void run() {
    while (auto* sleeper = ready_.pop_front<Sleeper>()) sleeper->coroutine.resume();
  }

 private:
  ListNode ready_;
};

// Says that something may have changed. It remembers nothing, so check the condition first, and again after waking.
class Event {
 public:
  void notify() {
    while (auto* waiter = waiters_.pop_front<Waiter>()) waiter->sleeper->wake();
  }

  // Puts the waiters ahead of whatever else is ready.
  void notify_first() {
    while (auto* waiter = waiters_.pop_front<Waiter>()) waiter->sleeper->wake_first();
  }

 private:
  template <std::size_t>
  friend class Wait;

  struct Waiter : ListNode {
    RunQueue::Sleeper* sleeper = nullptr;
  };

  ListNode waiters_;
};

template <std::size_t Count>
class [[nodiscard]] Wait : public std::suspend_always {
 public:
  explicit Wait(auto&... events) {
    auto waiter = waiters_.begin();
    ((waiter->sleeper = &sleeper_, events.waiters_.push_back(*waiter++)), ...);
  }

  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> coroutine) {
    sleeper_.queue = coroutine.promise().queue;
    sleeper_.coroutine = coroutine;
  }

 private:
  RunQueue::Sleeper sleeper_;
  std::array<Event::Waiter, Count> waiters_;
};

// `co_await any_of(a, b)` suspends until either is notified.
template <class... Events>
Wait<sizeof...(Events)> any_of(Events&... events) {
  return Wait<sizeof...(Events)>(events...);
}

inline Wait<1> next(Event& event) { return Wait<1>(event); }

// `co_await OthersFirst()` goes to the back of the run queue. When many coroutines do so between the same two steps,
// each step is done for all of them in a row.
class [[nodiscard]] OthersFirst : public std::suspend_always {
 public:
  template <class Promise>
  void await_suspend(std::coroutine_handle<Promise> coroutine) {
    sleeper_.queue = coroutine.promise().queue;
    sleeper_.coroutine = coroutine;
    sleeper_.wake();
  }

 private:
  RunQueue::Sleeper sleeper_;
};

}  // namespace srt
