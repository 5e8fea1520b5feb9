#pragma once

#include <functional>
#include <memory>
#include <thread>

#include "proxy/io/loop.hpp"

namespace srt {

// Does slow or blocking work while the loop goes on. Cancelling the task waits for the work.
template <class T>
Task<T> in_thread(Loop& loop, std::function<T()> work) {
  std::optional<T> result;
  const auto finished = std::make_shared<Event>();
  std::jthread thread([&, finished] {
    result.emplace(work());
    loop.post([finished] { finished->notify(); });
  });
  co_await next(*finished);
  thread.join();
  co_return std::move(*result);
}

}  // namespace srt
