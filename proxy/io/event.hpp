#pragma once

#include <array>
#include <coroutine>
#include <cstddef>

// How coroutines wait. Waking one only queues it, so no coroutine ever runs in the middle of another, and destroying
// one that waits is all it takes to cancel it.
namespace srt {

// A place in a circular list, or the head of one. It leaves the list when destroyed.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() { unlink(); }

  [[nodiscard]] bool alone() const { return next_ == this; }

  void push_back(Link& link) {
    link.previous_ = previous_;
    link.next_ = this;
    previous_->next_ = &link;
    previous_ = &link;
  }

  // Takes `link` out of any list that it is in.
  void push_front(Link& link) {
    link.unlink();
    next_->push_back(link);
  }

  // `visit` must leave the list as it is.
  template <class T>
  void for_each(const auto& visit) {
    for (Link* link = next_; link != this; link = link->next_) visit(*static_cast<T*>(link));
  }

  template <class T>
  [[nodiscard]] T* pop_front() {
    if (alone()) return nullptr;
    Link* first = next_;
    first->unlink();
    return static_cast<T*>(first);
  }

 private:
  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

  Link* previous_ = this;
  Link* next_ = this;
};

// The coroutines of one thread that are ready to go on.
class RunQueue {
 public:
  struct Sleeper : Link {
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
  Link ready_;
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

  struct Waiter : Link {
    RunQueue::Sleeper* sleeper = nullptr;
  };

  Link waiters_;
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
