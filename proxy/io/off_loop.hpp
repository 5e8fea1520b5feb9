#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "proxy/io/loop.hpp"

// libuv's work queue, for reading the operator's files. It has few threads, so nothing that a peer can hold up goes
// there.
namespace srt {

// Starts the threads now, since libuv aborts if it cannot. With `check`, tries first whether it could.
[[nodiscard]] Result<> start_work_queue(Loop& loop, bool check);

// Runs `work` on one of them, and then `done` on the loop.
void queue_work(Loop& loop, std::move_only_function<void()> work, std::move_only_function<void()> done);

// Cancelling the task leaves the work to finish alone, so that must own all that it uses.
template <class T>
Task<T> off_loop(Loop& loop, std::move_only_function<T()> work) {
  struct Shared {
    std::optional<T> result;
    Event finished;
  };
  const auto shared = std::make_shared<Shared>();
  queue_work(
      loop, [shared, work = std::move(work)]() mutable { shared->result.emplace(work()); },
      [shared] { shared->finished.notify(); });
  co_await next(shared->finished);
  if (!shared->result) throw std::bad_alloc();
  co_return std::move(*shared->result);
}

}  // namespace srt
